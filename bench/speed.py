"""Compares training and in-process scoring speed with fastText and Vowpal Wabbit."""

import random
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from commands import run_baseline, run_command, train_model
from corpora import Corpora, Corpus, Row, write_rows
from tables import format_rate, format_ratio, print_header, print_row

REPEAT_COUNT = 2


class ModelPaths(NamedTuple):
    termwise: Path
    fasttext: Path


def time_fasttext_training(corpus: Corpus) -> float:
    train_path, model_path = corpus.export_fasttext("train"), corpus.get_work_path("bin")
    return float(run_baseline("train_fasttext", train_path, model_path, 16))


def prepare_models(corpus: Corpus) -> ModelPaths:
    """Train each model that is missing. A termwise model older than the binary is retrained."""
    paths = ModelPaths(corpus.get_work_path("termwise"), corpus.get_work_path("bin"))
    binary_path = Path(shutil.which("termwise") or "")
    if not paths.termwise.exists() or paths.termwise.stat().st_mtime < binary_path.stat().st_mtime:
        train_model(corpus.export_jsonl("train"), paths.termwise)
    if not paths.fasttext.exists():
        time_fasttext_training(corpus)
    return paths


def compare_training_times(corpus: Corpus) -> None:
    train_path, model_path = corpus.export_jsonl("train"), corpus.get_work_path("termwise")
    fasttext_seconds = min(time_fasttext_training(corpus) for _ in range(REPEAT_COUNT))
    class_count = len(corpus.label_ids)
    vowpal_seconds = run_baseline(
        "train_vowpal", corpus.export_vowpal("train"), corpus.get_work_path("vw"), class_count
    )
    no_search_run = min(
        train_model(train_path, model_path, "--search", "false") for _ in range(REPEAT_COUNT)
    )
    no_pretrained_run = min(
        train_model(train_path, model_path, "--pretrained", "none") for _ in range(REPEAT_COUNT)
    )
    default_run = train_model(train_path, model_path)
    print_row(
        corpus.name,
        f"{fasttext_seconds:.2f}",
        f"{vowpal_seconds:.2f}",
        f"{no_pretrained_run.seconds:.2f}",
        format_ratio(fasttext_seconds / no_pretrained_run.seconds),
        f"{no_pretrained_run.peak_mb:.0f}",
        f"{no_search_run.seconds:.2f}",
        format_ratio(min(fasttext_seconds, vowpal_seconds) / no_search_run.seconds),
        f"{default_run.seconds:.2f}",
        format_ratio(fasttext_seconds / default_run.seconds),
        f"{default_run.peak_mb:.0f}",
        f"{model_path.stat().st_size / 1e6:.1f}",
    )


def benchmark_training(corpora: Corpora) -> None:
    print_header(
        *("Corpus", "fastText, s", "VW, s"),
        *("`none`, s", "× fastText", "Peak, MB"),
        *("No search, s", "× faster baseline"),
        *("Default, s", "× fastText", "Peak, MB", "Model, MB"),
    )
    for corpus in corpora.select_for_timing():
        compare_training_times(corpus)
    for corpus in corpora.select_by_name("banking77"):
        encoder_rate = run_baseline("measure_encoder_rate", corpus.export_jsonl("train"), 10_000)
        print(f"\nThe encoder embeds 20,000 short texts in {20_000 / encoder_rate:.1f} s.")


def measure_scoring_rate(model_path: Path, corpus_path: Path, top_terms: int = 0) -> float:
    """Return the number of texts that one thread scores per second through the library."""
    return float(run_command("probe", "score", model_path, corpus_path, top_terms).stdout)


def benchmark_scoring(corpora: Corpora) -> None:
    print_header(
        "Corpus",
        "fastText, texts/s",
        "termwise, texts/s",
        "Ratio",
        "With terms, texts/s",
        "× the encoder",
    )
    speedups = []
    for corpus in corpora.select_for_timing():
        model_paths, test_path = prepare_models(corpus), corpus.export_jsonl("test")
        fasttext_rate = run_baseline(
            "evaluate_fasttext", model_paths.fasttext, corpus.export_fasttext("test")
        )["texts_per_second"]
        termwise_rate = measure_scoring_rate(model_paths.termwise, test_path)
        rate_with_terms = measure_scoring_rate(model_paths.termwise, test_path, top_terms=5)
        encoder_rate = run_baseline("measure_encoder_rate", test_path, 128)
        speedups.append(termwise_rate / fasttext_rate)
        print_row(
            corpus.name,
            format_rate(fasttext_rate),
            format_rate(termwise_rate),
            format_ratio(termwise_rate / fasttext_rate),
            format_rate(rate_with_terms),
            f"{termwise_rate / encoder_rate:,.0f}×",
        )
    print_row("Geometric mean", "", "", format_ratio(statistics.geometric_mean(speedups)), "", "")


def augment_rows(rows: list[Row], scale_factor: int) -> Iterator[Row]:
    """Yield `rows`, then synthetic rows that join the halves of two texts with the same label."""
    rng = random.Random(0)
    word_lists_by_label: dict[str, list[list[str]]] = {}
    for row in rows:
        word_lists_by_label.setdefault(row["label"], []).append(row["text"].split())
    yield from rows
    for _ in range(scale_factor - 1):
        for label, word_lists in word_lists_by_label.items():
            shuffled_lists = rng.sample(word_lists, len(word_lists))
            for left_words, right_words in zip(word_lists, shuffled_lists, strict=True):
                words = left_words[: len(left_words) // 2] + right_words[len(right_words) // 2 :]
                yield {"text": " ".join(words), "label": label}


def benchmark_corpus_size(corpora: Corpora) -> None:
    corpus = max(corpora.select_for_timing(), key=lambda corpus: len(corpus.read_split("train")))
    rows, model_path = corpus.read_split("train"), corpus.get_work_path("sample")
    print_header(f"Rows of {corpus.name}", "Training, s", "Peak, MB", "Evaluation, s")
    for sample in (rows[:100], rows, augment_rows(rows, 10)):
        sample_path = write_rows(corpus.get_work_path("sample.jsonl"), sample)
        training_run = train_model(sample_path, model_path, "--pretrained", "none")
        evaluation_run = run_command(
            "termwise", "evaluate", "--model", model_path, sample_path, "--json"
        )
        print_row(
            f"{training_run.parse_json()['rows_fitted']:,}",
            f"{training_run.seconds:.2f}",
            f"{training_run.peak_mb:.0f}",
            f"{evaluation_run.seconds:.2f}",
        )
