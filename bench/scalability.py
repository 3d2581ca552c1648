"""Measures scaling with the number of labels per model and the number of models per server."""

import random
import tempfile
import time
from collections.abc import Iterator
from typing import NamedTuple

from commands import train_model
from corpora import Corpora, Row, encode_jsonl, write_rows
from servers import Server, start_termwise
from speed import measure_scoring_rate
from tables import format_rate, print_header, print_row

ROWS_PER_LABEL = 5
MODEL_COUNT = 1000
# Distillation takes a second per model, so only this many are trained. The others are copies.
DISTILLED_MODEL_COUNT = 20


class ResidentMemory(NamedTuple):
    empty_mb: float
    after_creation_mb: float
    after_restart_mb: float


def generate_topic_rows(source_rows: list[Row], label_count: int) -> Iterator[Row]:
    """Use one source text per label. A row has six of its words and three of a random text."""
    rng = random.Random(0)
    word_lists = [words for row in source_rows if len(words := row["text"].split()) >= 25]
    for label_index, topic_words in enumerate(rng.sample(word_lists, label_count)):
        for _ in range(ROWS_PER_LABEL):
            words = rng.sample(topic_words, 6) + rng.sample(rng.choice(word_lists), 3)
            yield {"text": " ".join(words), "label": f"topic {label_index}"}


def benchmark_label_count(corpora: Corpora) -> None:
    print_header("Labels", "Rows", "Training, s", "Peak, MB", "Model, MB", "Texts/s")
    for corpus in corpora.select_by_name("nyt-news"):
        for label_count in (1000, 10_000):
            model_path = corpus.get_work_path("sample")
            rows = generate_topic_rows(corpus.read_split("train"), label_count)
            train_path = write_rows(corpus.get_work_path("sample.jsonl"), rows)
            training_run = train_model(train_path, model_path, "--pretrained", "none")
            print_row(
                f"{label_count:,}",
                f"{ROWS_PER_LABEL * label_count:,}",
                f"{training_run.seconds:.1f}",
                f"{training_run.peak_mb:.0f}",
                f"{model_path.stat().st_size / 1e6:.1f}",
                format_rate(measure_scoring_rate(model_path, train_path)),
            )


def draw_training_samples(rows: list[Row]) -> list[list[Row]]:
    """Return `MODEL_COUNT` random samples, each with 3 labels and 10 rows per label."""
    rows_by_label: dict[str, list[Row]] = {}
    for row in rows:
        rows_by_label.setdefault(row["label"], []).append(row)
    rng = random.Random(0)
    samples = []
    for _ in range(MODEL_COUNT):
        label_groups = rng.sample(list(rows_by_label.values()), 3)
        samples.append([row for group in label_groups for row in rng.sample(group, 10)])
    return samples


def benchmark_model_count(corpora: Corpora) -> None:
    memory_columns = "Empty server, MB", "After creation, MB", "After restart, MB"
    print_header("1,000 models of 30 rows", *memory_columns)
    for corpus in corpora.select_by_name("banking77"):
        samples = draw_training_samples(corpus.read_split("train"))
        model_path, model_files = corpus.get_work_path("sample"), []
        for sample in samples[:DISTILLED_MODEL_COUNT]:
            train_model(write_rows(corpus.get_work_path("sample.jsonl"), sample), model_path)
            model_files.append(model_path.read_bytes())
        memory_usage = measure_resident_memory(
            "/train?wait=true&pretrained=none&model=m{}",
            [encode_jsonl(sample) for sample in samples],
        )
        print_row("`pretrained=none`", *(f"{size_mb:.0f}" for size_mb in memory_usage))
        memory_usage = measure_resident_memory(
            "/models/m{}/versions", model_files * (MODEL_COUNT // DISTILLED_MODEL_COUNT)
        )
        print_row("Defaults", *(f"{size_mb:.0f}" for size_mb in memory_usage))


def request_prediction(server: Server, model_index: int) -> None:
    server.post_json("/predict", {"text": "Where is my card?", "model": f"m{model_index}"})


def measure_resident_memory(route_template: str, bodies: list[bytes]) -> ResidentMemory:
    """Create one model per body, then restart the server. Each model predicts once per start."""
    with tempfile.TemporaryDirectory() as store_directory:
        with start_termwise("--store", store_directory, cores="0,1") as server:
            empty_mb = server.read_resident_mb()
            for model_index, body in enumerate(bodies):
                server.send_request(route_template.format(model_index), body)
                request_prediction(server, model_index)
            time.sleep(2)
            after_creation_mb = server.read_resident_mb()
        with start_termwise("--store", store_directory, cores="0,1") as server:
            for model_index in range(len(bodies)):
                request_prediction(server, model_index)
            time.sleep(2)
            return ResidentMemory(empty_mb, after_creation_mb, server.read_resident_mb())
