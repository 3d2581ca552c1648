"""Measures query latency and feedback throughput with a million stored examples."""

import statistics
import time

from corpora import Corpora, Row, encode_jsonl
from servers import Server, start_termwise_with_empty_store
from tables import print_header, print_row

EXAMPLE_COUNT = 1_000_000
UPLOAD_BATCH_SIZE = 250_000
EXAMPLES_ROUTE = "/models/default/examples"


def measure_latency_ms(server: Server, path: str) -> float:
    start_time = time.perf_counter()
    server.send_request(path)
    return 1e3 * (time.perf_counter() - start_time)


def upload_examples(server: Server, rows: list[Row]) -> None:
    """Upload `EXAMPLE_COUNT` examples by repeating `rows`, with a unique suffix on each text."""
    for offset in range(0, EXAMPLE_COUNT, UPLOAD_BATCH_SIZE):
        batch = []
        for index in range(offset, offset + UPLOAD_BATCH_SIZE):
            row = rows[index % len(rows)]
            batch.append({**row, "text": f"{row['text']} {index}"})
        server.send_request(EXAMPLES_ROUTE, encode_jsonl(batch))


def benchmark_queries(server: Server, label: str) -> None:
    print_header("Query on a million examples", "First, ms", "Median of 9, ms")
    cursor = server.send_request(f"{EXAMPLES_ROUTE}?limit=1000")["next"]
    queries = {
        "One page": f"next={cursor}",
        "Label filter": f"label={label}",
        "Search for a common word": "q=the",
        "Search with no matches": "q=Quixotic+Zebras",
    }
    for name, query in queries.items():
        latencies_ms = [measure_latency_ms(server, f"{EXAMPLES_ROUTE}?{query}") for _ in range(9)]
        print_row(name, f"{latencies_ms[0]:.0f}", f"{statistics.median(latencies_ms):.0f}")


def benchmark_feedback(server: Server, rows: list[Row]) -> None:
    print_header("Feedback from 32 clients", "Requests/s", "Next page, ms", "Server, MB")
    request_rate = server.measure_request_rate(rows, seconds=5, path="/feedback")
    page_latency_ms = measure_latency_ms(server, EXAMPLES_ROUTE)
    print_row(
        "Local store",
        f"{request_rate:,.0f}",
        f"{page_latency_ms:.0f}",
        f"{server.read_resident_mb():.0f}",
    )


def benchmark_examples(corpora: Corpora) -> None:
    for corpus in corpora.select_by_name("nyt-news"):
        rows = corpus.read_split("train")
        with start_termwise_with_empty_store(cores="0,1") as server:
            server.send_request("/train?wait=true", encode_jsonl(rows[:2000]))
            upload_examples(server, rows)
            benchmark_queries(server, rows[0]["label"])
            benchmark_feedback(server, rows[:100_000])
