"""Measures the total peak memory of the server and its workers under loads that exceed a limit."""

import contextlib
import gzip
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from corpora import Corpora
from servers import start_termwise
from tables import print_header, print_row

TRAIN_ROUTE, DRY_RUN_ROUTE = "/train?wait=true", "/train?dry_run=true"


def read_pss_mb(pid: int) -> float:
    """Return the proportional set size of a process tree, in which shared pages count once."""
    with contextlib.suppress(OSError):
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        process_mb = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
        child_pids = (
            int(child_pid)
            for path in Path(f"/proc/{pid}/task").glob("*/children")
            for child_pid in path.read_text().split()
        )
        return process_mb + sum(map(read_pss_mb, child_pids))
    return 0


def benchmark_workload(
    name: str, route: str, bodies: list[bytes], *, config: str = "", initial_corpus: bytes = b""
) -> None:
    """Post `bodies` concurrently to a new server, after training it on any `initial_corpus`."""
    with (
        tempfile.TemporaryDirectory() as store_directory,
        tempfile.NamedTemporaryFile(buffering=0) as config_file,
        contextlib.ExitStack() as exit_stack,
        ThreadPoolExecutor() as executor,
    ):
        config_file.write(config.encode())
        flags = "--store", store_directory, "--config", config_file.name
        server = exit_stack.enter_context(start_termwise(*flags, cores="0,1"))
        if initial_corpus:
            server.send_request(TRAIN_ROUTE, initial_corpus)
        peak_mb = idle_mb = read_pss_mb(server.pid)
        start_time = time.perf_counter()
        futures = [
            executor.submit(server.send_request, route, body, allow_errors=True) for body in bodies
        ]
        while not all(future.done() for future in futures):
            peak_mb = max(peak_mb, read_pss_mb(server.pid))
            time.sleep(0.002)
        result_codes = {future.result().get("error", {}).get("code", "done") for future in futures}
        print_row(
            name,
            config,
            f"{idle_mb:.0f}",
            f"{peak_mb:.0f}",
            f"{time.perf_counter() - start_time:.1f}",
            ", ".join(sorted(result_codes)),
        )


def build_parquet_bomb() -> bytes:
    """Return a 1 KB Parquet file whose only row has a list of 100 million labels."""
    label_count = 100_000_000
    tags = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), label_count), ["tag"])
    table = pa.table({"text": ["a"], "labels": pa.ListArray.from_arrays([0, label_count], tags)})
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer, store_schema=False)
    return bytes(buffer.getvalue())


def benchmark_memory_limits(corpora: Corpora) -> None:
    print_header("Workload", "Limit", "Idle, MB", "Peak, MB", "Seconds", "Result")
    for corpus_name, limit_mb in (("sms-spam", 100), ("imdb", 300), ("imdb", 600)):
        for corpus in corpora.select_by_name(corpus_name):
            benchmark_workload(
                f"Training on {corpus_name}",
                TRAIN_ROUTE,
                [corpus.export_jsonl("train").read_bytes()],
                config=f"training_memory_mb = {limit_mb}",
            )
    benchmark_workload("A Parquet list of 100 million cells", DRY_RUN_ROUTE, [build_parquet_bomb()])
    gzip_bomb = gzip.compress(b"\n" * (64 << 20)) * 128
    benchmark_workload("8 GB of gzipped newlines", DRY_RUN_ROUTE, [gzip_bomb])
    for corpus in corpora.select_by_name("sms-spam"):
        for text_length in (4_900_000, 1_000_000):
            body = json.dumps({"texts": ["!" * text_length] * 6}).encode()
            benchmark_workload(
                f"Four requests of six texts, each {text_length:,} `!`",
                "/predict",
                [body] * 4,
                config="batch_memory_mb = 256",
                initial_corpus=corpus.export_jsonl("train").read_bytes(),
            )
