"""Measures the error rates of the promotion gate, and simulates four weeks of daily retraining.

These benchmarks train hundreds of models. Set `PRETRAINED` to `words` or `none` to skip
distillation.
"""

import os
import random
from collections import Counter
from typing import Any

from corpora import Corpora, Corpus, Row, encode_jsonl, split_per_label
from servers import Server, start_termwise_with_empty_store
from tables import print_header, print_row

VALID_UPLOAD_ROUND_COUNT = 4
TRAIN_ROUTE = f"/train?wait=true&pretrained={os.environ.get('PRETRAINED', 'auto')}"
DAY_COUNT = 28
TEXTS_PER_DAY = 100


def find_misclassified_rows(server: Server, model_name: str, rows: list[Row]) -> list[Row]:
    body = {"model": model_name, "texts": [row["text"] for row in rows], "top_terms": 0}
    predictions = server.post_json("/predict", body)["results"]
    return [
        row
        for row, prediction in zip(rows, predictions, strict=True)
        if prediction["label"] != row["label"]
    ]


def add_label_noise(rows: list[Row], noise_rate: float, rng: random.Random) -> list[Row]:
    labels = sorted({row["label"] for row in rows})

    def flip_label(row: Row) -> Row:
        return {**row, "label": rng.choice([label for label in labels if label != row["label"]])}

    return [flip_label(row) if rng.random() < noise_rate else row for row in rows]


def build_degraded_uploads(
    active_rows: list[Row],
    unused_rows: list[Row],
    misclassified_rows: list[Row],
    out_of_domain_rows: list[Row],
) -> dict[str, list[Row]]:
    """Return the uploads that the gate should reject, keyed by description."""
    rng, row_count = random.Random(0), len(active_rows)
    label_counts = Counter(row["label"] for row in active_rows)
    (first_label, _), (second_label, _) = label_counts.most_common(2)
    label_swaps = {first_label: second_label, second_label: first_label}
    out_of_domain_labels = sorted({row["label"] for row in out_of_domain_rows})
    label_mapping = dict(zip(out_of_domain_labels, sorted(label_counts) * 99, strict=False))

    def swap_labels(rows: list[Row]) -> list[Row]:
        return [{**row, "label": label_swaps.get(row["label"], row["label"])} for row in rows]

    return {
        "sorted and truncated": sorted(active_rows, key=lambda row: row["label"])[: row_count // 4],
        "only corrections": misclassified_rows,
        "another corpus": [
            {**row, "label": label_mapping[row["label"]]} for row in out_of_domain_rows[:row_count]
        ],
        "two labels swapped": swap_labels(active_rows),
        "two labels swapped, on new rows": swap_labels(unused_rows[:row_count]),
        "30% label noise, 40 new rows": add_label_noise(active_rows, 0.3, rng) + unused_rows[:40],
        "100% label noise": add_label_noise(active_rows, 1, rng),
        "a random 5%": rng.sample(active_rows, row_count // 20),
    }


def build_valid_uploads(
    active_rows: list[Row], unused_rows: list[Row], rng: random.Random
) -> dict[str, list[Row]]:
    """Return the uploads that the gate should promote, keyed by description."""

    def sample_new_rows(fraction: float) -> list[Row]:
        return rng.sample(unused_rows, min(len(unused_rows), int(fraction * len(active_rows))))

    return {
        "5% more": active_rows + sample_new_rows(0.05),
        "30% more": active_rows + sample_new_rows(0.3),
        "2% removed, 2% more": (
            rng.sample(active_rows, len(active_rows) * 49 // 50) + sample_new_rows(0.02)
        ),
    }


def try_promotion(server: Server, model_name: str, rows: list[Row]) -> bool:
    """Train on `rows`, and return whether the version was promoted. A promotion is rolled back."""
    route = f"{TRAIN_ROUTE}&model={model_name}"
    job = server.send_request(route, encode_jsonl(rows), allow_errors=True)
    is_promoted = bool(job.get("activated"))
    if is_promoted:
        server.send_request(f"/models/{model_name}/rollback", b"")
    return is_promoted


def measure_gate_errors(
    server: Server, corpus: Corpus, row_count: int, out_of_domain_rows: list[Row]
) -> None:
    rows, model_name = corpus.read_shuffled_split("train", 0), f"{corpus.name}-{row_count}"
    active_rows, unused_rows = rows[:row_count], rows[row_count : 3 * row_count]
    server.send_request(f"{TRAIN_ROUTE}&model={model_name}", encode_jsonl(active_rows))

    misclassified_rows = find_misclassified_rows(server, model_name, unused_rows)
    degraded_uploads = build_degraded_uploads(
        active_rows, unused_rows, misclassified_rows, out_of_domain_rows
    )
    false_promotions = [
        description
        for description, upload in degraded_uploads.items()
        if try_promotion(server, model_name, upload)
    ]
    valid_uploads: list[tuple[str, list[Row]]] = []
    for seed in range(VALID_UPLOAD_ROUND_COUNT):
        valid_uploads += build_valid_uploads(active_rows, unused_rows, random.Random(seed)).items()
    false_rejections = [
        description
        for description, upload in valid_uploads
        if not try_promotion(server, model_name, upload)
    ]
    print_row(
        f"{corpus.name}, {row_count:,} rows",
        f"{len(false_promotions)} of {len(degraded_uploads)}",
        f"{len(false_rejections)} of {len(valid_uploads)}",
        "; ".join(false_promotions + false_rejections),
    )


def benchmark_promotion_gate(corpora: Corpora) -> None:
    print_header("Active version", "Degraded, promoted", "Valid, rejected", "Misjudged uploads")
    row_counts_by_corpus = {
        "sms-spam": (300, 3000),
        "trec": (300, 4000),
        "banking77": (1000, 7000),
        "waimai-zh": (200, 6000),
        "nyt-news": (500, 30_000),
    }
    out_of_domain_rows = [
        {**row, "text": row["text"][-300:]}
        for corpus in corpora.select_by_name("20news")
        for row in corpus.read_shuffled_split("train", 0)
    ]
    with start_termwise_with_empty_store(cores="0,1") as server:
        for corpus in corpora.select_by_name(*row_counts_by_corpus):
            for row_count in row_counts_by_corpus[corpus.name]:
                measure_gate_errors(server, corpus, row_count, out_of_domain_rows)


def print_weekly_row(title: str, job: Any, test_accuracy: float, rejection_count: int) -> None:
    reported_accuracy = job["metrics"]["accuracy"]
    lower_bound, upper_bound = job["metrics"]["accuracy_interval"]
    print_row(
        title,
        f"{sum(job['trained_on']['examples'].values()):,}",
        f"{100 * test_accuracy:.1f}",
        f"{100 * reported_accuracy:.1f} ({100 * lower_bound:.0f}–{100 * upper_bound:.0f})",
        str(rejection_count),
    )


def simulate_feedback_loop(
    server: Server, corpus: Corpus, model_name: str, *, corrections_only: bool
) -> None:
    initial_rows, traffic_rows = split_per_label(corpus.read_shuffled_split("train", 0), 5)
    test_rows = corpus.read_split("test")
    active_job = server.send_request(
        f"{TRAIN_ROUTE}&model={model_name}", encode_jsonl(initial_rows)
    )
    rejection_count = 0
    for day in range(DAY_COUNT + 1):
        if day % 7 == 0:
            error_count = len(find_misclassified_rows(server, model_name, test_rows))
            test_accuracy = 1 - error_count / len(test_rows)
            title = f"{model_name}, week {day // 7}"
            print_weekly_row(title, active_job, test_accuracy, rejection_count)
        feedback_rows = traffic_rows[day * TEXTS_PER_DAY :][:TEXTS_PER_DAY]
        if corrections_only:
            feedback_rows = find_misclassified_rows(server, model_name, feedback_rows)
        for row in feedback_rows:
            server.post_json("/feedback", {"model": model_name, **row})
        job = server.send_request(f"{TRAIN_ROUTE}&source=examples&model={model_name}", b"")
        if job["activated"]:
            active_job = job
        else:
            rejection_count += 1


def benchmark_feedback_loop(corpora: Corpora) -> None:
    accuracy_columns = "Test accuracy, %", "Reported accuracy, %"
    print_header("Feedback sent", "Examples", *accuracy_columns, "Cumulative rejections")
    with start_termwise_with_empty_store(cores="0,1") as server:
        for corpus in corpora.select_by_name("banking77"):
            simulate_feedback_loop(server, corpus, "everything", corrections_only=False)
            simulate_feedback_loop(server, corpus, "corrections", corrections_only=True)
