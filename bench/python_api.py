"""Compares the scoring speed of the Python package with that of fastText and scikit-learn."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypedDict

from commands import run_command
from corpora import Corpora, tokenize_text
from speed import prepare_models
from tables import format_rate, format_ratio, print_header, print_row

MAX_BATCH_SIZE, MAX_SINGLE_CALLS, REPEAT_COUNT = 1_000_000, 20_000, 3
# This limit reduces the batch size for a corpus of long texts.
MAX_BATCH_CHARACTERS = 100_000_000
# scikit-learn takes about a millisecond per call, so its row count is divided by this factor.
SKLEARN_DOWNSAMPLING_FACTOR = 10


class Workload(NamedTuple):
    text_count: int
    run: Callable[[], object]


class Throughput(TypedDict):
    """Texts per second of wall-clock time and of CPU time."""

    wall: float
    cpu: float


class CorpusResult(TypedDict):
    batch_size: int
    throughputs: dict[str, Throughput]


def create_per_row_workload(predict: Callable[[Any], object], rows: list[Any]) -> Workload:
    return Workload(len(rows), lambda: [predict(row) for row in rows])


def create_batch_workload(predict: Callable[[Any], object], rows: Any) -> Workload:
    return Workload(len(rows), lambda: predict(rows))


def measure_throughputs(workloads: dict[str, Workload]) -> dict[str, Throughput]:
    """Return the best throughput of each workload over `REPEAT_COUNT` interleaved runs."""
    throughputs = {name: Throughput(wall=0.0, cpu=0.0) for name in workloads}
    for _ in range(REPEAT_COUNT):
        for name, workload in workloads.items():
            wall_start, cpu_start = time.perf_counter(), time.process_time()
            workload.run()
            wall_seconds = time.perf_counter() - wall_start
            cpu_seconds = time.process_time() - cpu_start
            throughputs[name] = Throughput(
                wall=max(throughputs[name]["wall"], workload.text_count / wall_seconds),
                cpu=max(throughputs[name]["cpu"], workload.text_count / cpu_seconds),
            )
    return throughputs


def measure_corpus(
    model_path: str, fasttext_path: str, train_path: str, test_path: str
) -> CorpusResult:
    import fasttext
    import pandas
    import polars
    import pyarrow
    import termwise

    from baselines import build_sklearn_pipeline, read_dataset

    model, fasttext_model = termwise.load(model_path), fasttext.load_model(fasttext_path)
    pipeline = build_sklearn_pipeline("default").fit(*read_dataset(train_path))
    texts = read_dataset(test_path).texts
    batch_size = min(MAX_BATCH_SIZE, MAX_BATCH_CHARACTERS * len(texts) // sum(map(len, texts)))
    tokenized_texts = [tokenize_text(text) for text in texts]
    batch = [texts[index % len(texts)] for index in range(batch_size)]
    tokenized_batch = [tokenized_texts[index % len(texts)] for index in range(batch_size)]
    call_count = min(batch_size, MAX_SINGLE_CALLS)

    workloads = {
        "single": create_per_row_workload(model.predict, batch[:call_count]),
        # With NumPy 2, fastText's `predict` fails on a `str`, so each text is wrapped in a list.
        "single fastText": create_per_row_workload(
            fasttext_model.predict, [[text] for text in tokenized_batch[:call_count]]
        ),
        "single sklearn": create_per_row_workload(
            pipeline.predict,
            [[text] for text in batch[: call_count // SKLEARN_DOWNSAMPLING_FACTOR]],
        ),
        "batch": create_batch_workload(partial(model.predict, threads=1), batch),
        "batch fastText": create_batch_workload(fasttext_model.predict, tokenized_batch),
        "batch sklearn": create_batch_workload(
            pipeline.predict, batch[: batch_size // SKLEARN_DOWNSAMPLING_FACTOR]
        ),
        "List": create_batch_workload(model.predict, batch),
        "pandas": create_batch_workload(model.predict, pandas.Series(batch)),
        "Polars": create_batch_workload(model.predict, polars.Series(batch)),
        "Arrow": create_batch_workload(model.predict, pyarrow.array(batch)),
    }
    return CorpusResult(batch_size=batch_size, throughputs=measure_throughputs(workloads))


def print_single_thread_table(results: dict[str, CorpusResult]) -> None:
    ratio_columns = "× fastText", "By CPU time", "× scikit-learn"
    print_header("Corpus", "Texts per call", "termwise, texts/s", *ratio_columns)
    for corpus_name, result in results.items():
        for mode, texts_per_call in (("single", 1), ("batch", result["batch_size"])):
            termwise_rate = result["throughputs"][mode]
            fasttext_rate = result["throughputs"][f"{mode} fastText"]
            sklearn_rate = result["throughputs"][f"{mode} sklearn"]
            print_row(
                corpus_name,
                f"{texts_per_call:,}",
                format_rate(termwise_rate["wall"]),
                format_ratio(termwise_rate["wall"] / fasttext_rate["wall"]),
                f"{termwise_rate['cpu'] / fasttext_rate['cpu']:.1f}×",
                f"{termwise_rate['wall'] / sklearn_rate['wall']:,.0f}×",
            )


def print_multithread_table(results: dict[str, CorpusResult]) -> None:
    input_types = "List", "pandas", "Polars", "Arrow"
    print_header("On all cores, texts/s", *input_types)
    for corpus_name, result in results.items():
        rates = (result["throughputs"][input_type]["wall"] for input_type in input_types)
        print_row(corpus_name, *map(format_rate, rates))


def benchmark_scoring(corpora: Corpora) -> None:
    results: dict[str, CorpusResult] = {}
    for corpus in corpora.select_by_name("sms-spam", "banking77", "imdb"):
        paths = *prepare_models(corpus), corpus.export_jsonl("train"), corpus.export_jsonl("test")
        results[corpus.name] = run_command(sys.executable, __file__, *paths).parse_json()
    print_single_thread_table(results)
    print_multithread_table(results)


if __name__ == "__main__":
    print(json.dumps(measure_corpus(*sys.argv[1:])))
