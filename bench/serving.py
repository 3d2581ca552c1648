"""Compares POST /predict with fasttext-serving, FastAPI and a bare axum handler."""

import contextlib
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from commands import BASELINES_SCRIPT, run_command
from corpora import Corpora, Corpus, tokenize_text
from servers import Server, start_server, start_termwise, start_termwise_with_empty_store
from speed import prepare_models
from tables import format_rate, format_ratio, print_header, print_row

ROUND_COUNT = 2

LoadTest = Callable[[], float]


def start_fasttext(model_path: Path) -> contextlib.AbstractContextManager[Server]:
    return start_server(
        "fasttext-serving", "--model", model_path, "--port", "{port}", "--workers", 1
    )


def start_bare_axum() -> contextlib.AbstractContextManager[Server]:
    return start_server("probe", "baseline", "{port}")


def read_request_texts(corpus: Corpus) -> list[str]:
    return corpus.read_texts("test")[:1000]


def measure_best_rates(load_tests: dict[str, LoadTest], round_count: int) -> dict[str, float]:
    """Return each test's best rate. Tests are interleaved so that machine noise affects all."""
    best_rates = dict.fromkeys(load_tests, 0.0)
    for _ in range(round_count):
        for name, run_load_test in load_tests.items():
            best_rates[name] = max(best_rates[name], run_load_test())
    return best_rates


def measure_fastapi_rate(corpus: Corpus, bodies: list[dict[str, str]]) -> float:
    command = sys.executable, BASELINES_SCRIPT, "serve_fastapi", corpus.export_jsonl("train")
    with start_server(*command, "{port}") as server:
        return server.measure_request_rate(bodies)


def compare_servers(corpus: Corpus) -> None:
    model_paths, texts = prepare_models(corpus), read_request_texts(corpus)
    single_bodies = [{"text": text} for text in texts]
    fastapi_rate = measure_fastapi_rate(corpus, single_bodies)
    with (
        start_bare_axum() as axum_server,
        start_fasttext(model_paths.fasttext) as fasttext_server,
        start_termwise("--model", model_paths.termwise) as termwise_server,
    ):
        for batch_size in (1, 100):
            is_single = batch_size == 1
            offsets = range(0, len(texts), batch_size)
            batches = [texts[offset : offset + batch_size] for offset in offsets]
            batch_bodies = [{"texts": batch, "top_terms": 0} for batch in batches]
            bodies = single_bodies if is_single else batch_bodies
            fasttext_bodies = [[tokenize_text(text) for text in batch] for batch in batches]
            load_tests: dict[str, LoadTest] = {
                "axum": partial(axum_server.measure_request_rate, bodies),
                "fasttext": partial(fasttext_server.measure_request_rate, fasttext_bodies),
                "termwise": partial(termwise_server.measure_request_rate, bodies),
            }
            request_rates = measure_best_rates(load_tests, ROUND_COUNT)
            text_rates = {name: batch_size * rate for name, rate in request_rates.items()}
            print_row(
                f"{corpus.name}, {'one text with terms' if is_single else '100 without terms'}",
                format_rate(text_rates["axum"]) if is_single else "",
                format_rate(fastapi_rate) if is_single else "",
                format_rate(text_rates["fasttext"]),
                format_rate(text_rates["termwise"]),
                format_ratio(text_rates["termwise"] / text_rates["fasttext"]),
                f"{text_rates['termwise'] / text_rates['axum']:.0%}" if is_single else "",
            )


def benchmark_throughput(corpora: Corpora) -> None:
    server_names = "Bare axum", "FastAPI + sklearn", "fasttext-serving", "termwise"
    print_header("Texts/s", *server_names, "× fasttext-serving", "Relative to bare axum")
    for corpus in corpora.select_by_name("sms-spam", "imdb"):
        compare_servers(corpus)


def benchmark_cors(corpora: Corpora) -> None:
    """Measure CORS overhead. `/predict` bypasses the router unless it has a query string."""
    print_header("One SMS with terms", "Requests/s", "Relative to bare axum")
    origin = "https://example.com"
    headers = [f"Origin: {origin}"]
    for corpus in corpora.select_by_name("sms-spam"):
        bodies = [{"text": text} for text in read_request_texts(corpus)]
        with (
            start_bare_axum() as axum_server,
            start_termwise(
                "--model", prepare_models(corpus).termwise, "--cors-origins", origin
            ) as termwise_server,
        ):
            measure_termwise = partial(termwise_server.measure_request_rate, bodies)
            load_tests: dict[str, LoadTest] = {
                "Bare axum": partial(axum_server.measure_request_rate, bodies),
                "With no `Origin`": measure_termwise,
                "With an `Origin`": partial(measure_termwise, headers=headers),
                "With an `Origin`, through the router": partial(
                    measure_termwise, headers=headers, path="/predict?"
                ),
            }
            rates = measure_best_rates(load_tests, ROUND_COUNT + 1)
        for name, rate in rates.items():
            print_row(name, format_rate(rate), f"{rate / rates['Bare axum']:.0%}")


def time_activation(model_path: Path) -> float:
    """Import the model as two versions, and return the seconds of the slower activation."""
    with start_termwise_with_empty_store() as server:
        for _ in range(2):
            server.send_request("/models/default/versions", model_path.read_bytes())
        durations = []
        for version in (1, 2):
            start_time = time.perf_counter()
            server.send_request("/models/default/active", b'{"version": %d}' % version, "PUT")
            durations.append(time.perf_counter() - start_time)
    return max(durations)


def benchmark_footprint(corpora: Corpora) -> None:
    print_header("Model", "fasttext-serving, MB", "termwise, MB", "Startup, ms", "Activation, ms")
    for corpus in corpora.select_by_name("imdb", "20news"):
        model_paths, texts = prepare_models(corpus), read_request_texts(corpus)
        with start_fasttext(model_paths.fasttext) as server:
            server.measure_request_rate([[tokenize_text(text)] for text in texts], seconds=1)
            fasttext_mb = server.read_resident_mb()
        with start_termwise("--model", model_paths.termwise) as server:
            server.measure_request_rate([{"text": text} for text in texts], seconds=1)
            termwise_mb, startup_seconds = server.read_resident_mb(), server.startup_seconds
        print_row(
            corpus.name,
            f"{fasttext_mb:.0f}",
            f"{termwise_mb:.0f}",
            f"{1e3 * startup_seconds:.0f}",
            f"{1e3 * time_activation(model_paths.termwise):.0f}",
        )
    for corpus in corpora.select_by_name("sms-spam"):
        benchmark_latency_during_training(corpus, corpora.select_for_timing()[-1])


def benchmark_latency_during_training(serving_corpus: Corpus, training_corpus: Corpus) -> None:
    print_header("5,000 requests/s on both cores", "Median, ms", "p99, ms", "Errors")
    with start_termwise_with_empty_store(cores="0,1") as server:
        server.send_request("/train?wait=true", serving_corpus.export_jsonl("train").read_bytes())
        for name, job_count in (("Idle", 0), (f"While training on {training_corpus.name}", 4)):
            upload = training_corpus.export_jsonl("train").read_bytes()
            jobs = [server.send_request("/train?model=other", upload) for _ in range(job_count)]
            result = run_command(
                "probe", "fixed-rate", server.port, serving_corpus.export_jsonl("test"), 5000, 4
            ).parse_json()
            if jobs and server.send_request(f"/jobs/{jobs[-1]['id']}")["state"] == "succeeded":
                sys.exit(f"all {job_count} training jobs finished before the load test ended")
            print_row(
                name, f"{result['median']:.2f}", f"{result['p99']:.2f}", str(result["errors"])
            )
