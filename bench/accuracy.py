"""Measures accuracy on the test splits, with default settings."""

import json
import random
import statistics
from typing import Any, NamedTuple

from commands import evaluate_model, measure_uncertain_fraction, run_baseline, train_model
from corpora import Corpora, Corpus, Row, write_rows
from tables import format_percent, print_header, print_row

# NB-LR fits one model per label.
MAX_NB_LR_LABELS = 20
# A corpus with fewer test rows is excluded from the means.
MIN_TEST_ROWS_FOR_MEAN = 100


class Reports(NamedTuple):
    training: Any
    evaluation: Any


def compute_baseline_scores(corpus: Corpus) -> Any:
    paths = corpus.export_jsonl("train"), corpus.export_jsonl("test")
    if corpus.task != "classification":
        return run_baseline(f"evaluate_{corpus.task}", *paths)
    accuracies = [
        run_baseline("evaluate_sklearn", variant, *paths)
        for variant in ("default", "words", "chars")
    ]
    has_few_labels = len(corpus.label_ids) <= MAX_NB_LR_LABELS
    accuracies.append(run_baseline("evaluate_nb_lr", *paths) if has_few_labels else None)
    model_path = corpus.get_work_path("wide.bin")
    run_baseline("train_fasttext", corpus.export_fasttext("train"), model_path, 50)
    fasttext_metrics = run_baseline("evaluate_fasttext", model_path, corpus.export_fasttext("test"))
    model_path.unlink()
    return [*accuracies, fasttext_metrics["accuracy"]]


def get_baseline_scores(corpus: Corpus) -> Any:
    """Return the baseline scores, which are cached: they are slow and independent of termwise."""
    cache_path = corpus.get_work_path("peers.json")
    if not cache_path.exists():
        cache_path.write_text(json.dumps(compute_baseline_scores(corpus)))
    return json.loads(cache_path.read_text())


def train_and_evaluate(corpus: Corpus) -> Reports:
    model_path = corpus.get_work_path("termwise")
    return Reports(
        training=train_model(corpus.export_jsonl("train"), model_path).parse_json(),
        evaluation=evaluate_model(model_path, corpus.export_jsonl("test")),
    )


def benchmark_accuracy(corpora: Corpora) -> None:
    compare_classification([corpus for corpus in corpora.all if corpus.task == "classification"])
    compare_other_tasks([corpus for corpus in corpora.all if corpus.task != "classification"])


def compare_classification(corpora: list[Corpus]) -> None:
    baseline_names = "sklearn default", "words", "words+chars", "NB-LR", "fastText"
    metric_names = "Difference", "Reported interval", "Calibration error", "Uncertain"
    print_header("Corpus", *baseline_names, "termwise", *metric_names)
    differences, calibration_errors = [], []
    for corpus in corpora:
        baseline_scores = get_baseline_scores(corpus)
        reports = train_and_evaluate(corpus)
        accuracy = reports.evaluation["metrics"]["accuracy"]
        calibration_error = reports.evaluation["metrics"]["calibration_error"]
        difference = accuracy - max(score for score in baseline_scores if score is not None)
        interval = reports.training["metrics"]["accuracy_interval"]
        uncertain_fraction = measure_uncertain_fraction(
            corpus.get_work_path("termwise"), corpus.export_jsonl("test")
        )
        print_row(
            corpus.name,
            *map(format_percent, baseline_scores),
            f"**{format_percent(accuracy)}**",
            f"{100 * difference:+.2f}",
            "–".join(f"{100 * bound:.1f}" for bound in interval),
            f"{calibration_error:.3f}",
            f"{uncertain_fraction:.1%}",
        )
        if reports.evaluation["rows"] >= MIN_TEST_ROWS_FOR_MEAN:
            differences.append(difference)
            calibration_errors.append(calibration_error)
    print_row(
        f"Mean of the {len(differences)} large corpora",
        *[""] * (len(baseline_names) + 1),
        f"**{100 * statistics.mean(differences):+.2f}**",
        "",
        f"{statistics.mean(calibration_errors):.3f}",
        "",
    )


def compare_other_tasks(corpora: list[Corpus]) -> None:
    print_header("Corpus", "Metric", "words+chars", "termwise")
    for corpus in corpora:
        baseline_scores = get_baseline_scores(corpus)
        metrics = train_and_evaluate(corpus).evaluation["metrics"]
        if corpus.task == "regression":
            print_row(corpus.name, "R²", f"{baseline_scores:.3f}", f"**{metrics['r2']:.3f}**")
            continue
        for average, baseline_f1 in zip(("micro", "macro"), baseline_scores, strict=True):
            f1_cell = f"**{format_percent(metrics[f'{average}_f1'])}**"
            print_row(corpus.name, f"{average}-F1", format_percent(baseline_f1), f1_cell)


def benchmark_label_noise(corpora: Corpora) -> None:
    print_header("Check", "Result")
    for corpus in corpora.select_by_name("banking77"):
        check_flipped_labels(corpus)
    for corpus in corpora.select_by_name("waimai-zh"):
        check_random_labels(corpus)


def train_on_rows(corpus: Corpus, rows: list[Row]) -> Any:
    """Train a model on `rows`, and return the training report."""
    sample_path = write_rows(corpus.get_work_path("sample.jsonl"), rows)
    return train_model(sample_path, corpus.get_work_path("sample")).parse_json()


def check_flipped_labels(corpus: Corpus) -> None:
    rows, rng = corpus.read_split("train"), random.Random(0)
    flipped_indices = set(rng.sample(range(len(rows)), len(rows) // 20))
    for row in (rows[index] for index in sorted(flipped_indices)):
        row["label"] = rng.choice([label for label in corpus.label_ids if label != row["label"]])
    label_issues = train_on_rows(corpus, rows)["suspects"][:100]
    detected_count = sum(issue["line"] - 1 in flipped_indices for issue in label_issues)
    print_row(
        f"{corpus.name} with 5% of the labels flipped",
        f"{detected_count} of the first 100 flagged",
    )


def check_random_labels(corpus: Corpus) -> None:
    rng = random.Random(0)
    rows = [{**row, "label": rng.choice("ab")} for row in corpus.read_split("train")]
    reported_accuracy = train_on_rows(corpus, rows * 5)["metrics"]["accuracy"]
    print_row(
        f"{corpus.name} with two random labels, each row 5 times",
        f"{format_percent(reported_accuracy)}%",
    )
