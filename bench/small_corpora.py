"""Measures accuracy against a sentence encoder, and report validity, on small training samples."""

import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from commands import Argument, evaluate_model, measure_uncertain_fraction, run_baseline, train_model
from corpora import Corpora, Corpus, Row, RowSplit, split_per_label, write_rows
from tables import format_percent, print_header, print_row

SEEDS = range(3)
MAX_TEST_ROWS = 1500


class TrainingSample(NamedTuple):
    path: Path
    remaining_rows: list[Row]


@dataclass(frozen=True)
class SampleConfig:
    corpus_name: str
    row_count: int
    is_per_label: bool = True
    is_english: bool = True

    def __str__(self) -> str:
        unit = "per label" if self.is_per_label else "rows"
        return f"{self.corpus_name}, {self.row_count:,} {unit}"

    def draw_sample(self, corpus: Corpus, seed: int) -> TrainingSample:
        rows = corpus.read_shuffled_split("train", seed)
        if self.is_per_label:
            split = split_per_label(rows, self.row_count)
        else:
            split = RowSplit(sample=rows[: self.row_count], remainder=rows[self.row_count :])
        path = write_rows(corpus.get_work_path(f"{self.row_count}.{seed}.jsonl"), split.sample)
        return TrainingSample(path, split.remainder)


SAMPLE_CONFIGS = [
    *(SampleConfig("banking77", row_count) for row_count in (2, 5, 10)),
    SampleConfig("trec", 300, is_per_label=False),
    SampleConfig("sms-spam", 10),
    SampleConfig("nyt-news", 10),
    SampleConfig("nyt-news", 1000, is_per_label=False),
    SampleConfig("20news", 10),
    SampleConfig("imdb", 300, is_per_label=False),
    SampleConfig("waimai-zh", 10, is_english=False),
    SampleConfig("waimai-zh", 300, is_per_label=False, is_english=False),
]


def write_test_sample(corpus: Corpus) -> Path:
    rows = corpus.read_shuffled_split("test", 0)[:MAX_TEST_ROWS]
    return write_rows(corpus.get_work_path("test-sample.jsonl"), rows)


@dataclass(frozen=True)
class TrialResult:
    accuracy: float
    uncertain_fraction: float
    training_seconds: float


def run_trial(sample_path: Path, test_path: Path, *flags: Argument) -> TrialResult:
    model_path = sample_path.with_suffix(".model")
    training_run = train_model(sample_path, model_path, *flags)
    return TrialResult(
        accuracy=evaluate_model(model_path, test_path)["metrics"]["accuracy"],
        uncertain_fraction=measure_uncertain_fraction(model_path, test_path),
        training_seconds=training_run.seconds,
    )


def compute_mean_accuracy(trials: list[TrialResult]) -> float:
    return statistics.mean(trial.accuracy for trial in trials)


def benchmark_sample(corpus: Corpus, config: SampleConfig) -> list[float]:
    """Print the table row of `config`, and return its baseline and termwise accuracies."""
    sample_paths = [config.draw_sample(corpus, seed).path for seed in SEEDS]
    test_path = write_test_sample(corpus)
    cache_path = corpus.get_work_path(f"{config.row_count}.peers.json")
    if not cache_path.exists():
        scores = run_baseline("evaluate_samples", config.is_english, test_path, *sample_paths)
        cache_path.write_text(json.dumps(scores))
    trials_by_mode = {
        mode: [run_trial(path, test_path, "--pretrained", mode) for path in sample_paths]
        for mode in ("none", "words", "auto")
    }
    accuracies: list[float] = json.loads(cache_path.read_text())
    accuracies += map(compute_mean_accuracy, trials_by_mode.values())
    print_row(
        str(config),
        *map(format_percent, accuracies),
        f"{max(trial.training_seconds for trial in trials_by_mode['auto']):.1f}",
        f"{max(trial.uncertain_fraction for trial in trials_by_mode['auto']):.1%}",
    )
    return accuracies


def benchmark_accuracy(corpora: Corpora) -> None:
    termwise_columns = "`none`", "`words`", "Default", "Max training, s", "Max uncertain"
    print_header("Sample", "words+chars", "Encoder", *termwise_columns)
    english_accuracies = []
    for config in SAMPLE_CONFIGS:
        for corpus in corpora.select_by_name(config.corpus_name):
            accuracies = benchmark_sample(corpus, config)
            if config.is_english:
                english_accuracies.append(accuracies)
    means = map(statistics.mean, zip(*english_accuracies, strict=True))
    mean_cells = (f"**{format_percent(mean)}**" for mean in means)
    print_row(f"Mean of the {len(english_accuracies)} English samples", *mean_cells, "", "")


def benchmark_unlabelled_texts(corpora: Corpora) -> None:
    print_header("With 5,000 unlabelled texts", "`none`", "Default", "Max training, s")
    for config in (SampleConfig("banking77", 5), SampleConfig("waimai-zh", 10, is_english=False)):
        for corpus in corpora.select_by_name(config.corpus_name):
            trials_by_mode: dict[str, list[TrialResult]] = {"none": [], "auto": []}
            for seed in SEEDS:
                sample, test_path = config.draw_sample(corpus, seed), write_test_sample(corpus)
                unlabelled_path = write_rows(
                    corpus.get_work_path("unlabelled.jsonl"),
                    ({"text": row["text"]} for row in sample.remaining_rows[:5000]),
                )
                for mode, trials in trials_by_mode.items():
                    flags = "--pretrained", mode, "--unlabelled", unlabelled_path
                    trials.append(run_trial(sample.path, test_path, *flags))
            accuracies = map(compute_mean_accuracy, trials_by_mode.values())
            max_seconds = max(trial.training_seconds for trial in trials_by_mode["auto"])
            print_row(str(config), *map(format_percent, accuracies), f"{max_seconds:.1f}")


def benchmark_out_of_distribution_detection(corpora: Corpora) -> None:
    test_corpora = corpora.select_by_name("banking77", "trec", "sms-spam")
    print_header("Uncertain, by test split", *(corpus.name for corpus in test_corpora))
    for corpus in corpora.select_by_name("banking77"):
        config, model_path = SampleConfig("banking77", 10), corpus.get_work_path("sample")
        train_paths = {
            str(config): config.draw_sample(corpus, 0).path,
            "banking77": corpus.export_jsonl("train"),
        }
        for name, train_path in train_paths.items():
            train_model(train_path, model_path)
            uncertain_fractions = (
                measure_uncertain_fraction(model_path, test_corpus.export_jsonl("test"))
                for test_corpus in test_corpora
            )
            print_row(name, *(f"{fraction:.1%}" for fraction in uncertain_fractions))


class ReportCheck(NamedTuple):
    is_accuracy_in_interval: bool
    # The list has one entry per recommended threshold.
    precision_targets_met: list[bool]


def check_report(corpus: Corpus, row_count: int, seed: int) -> ReportCheck:
    """Check a training report on other rows of the training split, which are i.i.d. with it."""
    sample = SampleConfig(corpus.name, row_count, is_per_label=False).draw_sample(corpus, seed)
    test_path = write_rows(sample.path.with_suffix(".holdout"), sample.remaining_rows[:3000])
    model_path = sample.path.with_suffix(".m")
    report = train_model(sample.path, model_path).parse_json()
    evaluation = evaluate_model(model_path, test_path)
    curve_points = {
        (point["setting"], point["threshold"]): point for point in evaluation["threshold_curve"]
    }
    targets_met = []
    for recommendation in report["thresholds"]:
        point = curve_points.get((recommendation["setting"], recommendation["threshold"]))
        targets_met.append(not point or point["precision"] >= recommendation["target_precision"])
    lower_bound, upper_bound = report["metrics"]["accuracy_interval"]
    return ReportCheck(lower_bound <= evaluation["metrics"]["accuracy"] <= upper_bound, targets_met)


def benchmark_interval_coverage(corpora: Corpora) -> None:
    print_header("Rows", "Accuracy within the interval", "Thresholds that met the target precision")
    corpus_names = "sms-spam", "trec", "banking77", "waimai-zh", "20news"
    for row_count, seed_count in ((50, 6), (100, 6), (300, 2)):
        with ThreadPoolExecutor(2) as executor:
            futures = [
                executor.submit(check_report, corpus, row_count, seed)
                for corpus in corpora.select_by_name(*corpus_names)
                for seed in range(20, 20 + seed_count)
            ]
        checks = [future.result() for future in futures]
        covered_count = sum(check.is_accuracy_in_interval for check in checks)
        targets_met = [is_met for check in checks for is_met in check.precision_targets_met]
        print_row(
            str(row_count),
            f"{covered_count} of {len(checks)}",
            f"{sum(targets_met)} of {len(targets_met)}",
        )
