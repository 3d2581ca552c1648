"""Times `termwise train --dry-run` and pandas on the same rows in every file format.

The time of termwise covers its entire process. The time of pandas covers only the call that reads
the file, excluding Python's startup and the import. Peak memory is per process for both.
"""

import itertools
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pandas

from commands import run_command
from corpora import Corpora, Row
from tables import format_ratio, print_header, print_row

REPEAT_COUNT = 2


class FileFormat(NamedTuple):
    file_name: str
    pandas_call: str | None


class LabelledText(NamedTuple):
    text: str
    label: str


FILE_FORMATS = {
    "CSV": FileFormat("rows.csv", "read_csv(path)"),
    "CSV, gzip": FileFormat("rows.csv.gz", "read_csv(path)"),
    "TSV": FileFormat("rows.tsv", "read_csv(path, sep='\\t')"),
    "JSON Lines": FileFormat("rows.jsonl", "read_json(path, lines=True)"),
    "JSON array": FileFormat("rows.json", "read_json(path)"),
    "fastText": FileFormat("rows.txt", None),
    "Parquet": FileFormat("rows.parquet", "read_parquet(path)"),
    "xlsx": FileFormat("rows.xlsx", "read_excel(path)"),
}

PANDAS_SCRIPT_TEMPLATE = """
import sys, time, pandas
path = sys.argv[1]
start = time.perf_counter()
pandas.{call}
print(time.perf_counter() - start)
"""


def generate_records(source_rows: list[Row], row_count: int) -> list[LabelledText]:
    """Repeat `source_rows` up to `row_count`, with an index prefix that makes each text unique."""
    # fastText lines cannot contain line breaks, and xlsx cells cannot contain control characters.
    sanitized_records = [
        LabelledText(
            text="".join(filter(str.isprintable, " ".join(row["text"].split()))),
            label="_".join(str(row["label"]).split()),
        )
        for row in source_rows
    ]
    return [
        LabelledText(f"{index} {record.text}", record.label)
        for index, record in zip(range(row_count), itertools.cycle(sanitized_records))
    ]


def write_records(records: list[LabelledText], path: Path) -> None:
    frame = pandas.DataFrame(records, columns=["text", "label"])
    match path.suffix:
        case ".csv" | ".gz":
            frame.to_csv(path, index=False)
        case ".tsv":
            frame.to_csv(path, index=False, sep="\t")
        case ".jsonl" | ".json":
            is_json_lines = path.suffix == ".jsonl"
            frame.to_json(path, orient="records", lines=is_json_lines, force_ascii=False)
        case ".parquet":
            frame.to_parquet(path)
        case ".xlsx":
            frame.to_excel(path, index=False)
        case _:
            with path.open("w", encoding="utf-8") as output_file:
                output_file.writelines(f"__label__{label} {text}\n" for text, label in records)


def benchmark_format(format_name: str, records: list[LabelledText]) -> None:
    file_format = FILE_FORMATS[format_name]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, file_format.file_name)
        write_records(records, path)
        command = "termwise", "train", "--dry-run", "--json", path, "--threads"
        serial_run, parallel_run = (
            min(run_command(*command, thread_count) for _ in range(REPEAT_COUNT))
            for thread_count in (1, 2)
        )
        row_count = parallel_run.parse_json()["corpus"]["rows_used"]
        if row_count != len(records):
            sys.exit(f"{format_name}: termwise read {row_count} rows; expected {len(records)}")
        pandas_cells = ["", "", ""]
        if file_format.pandas_call is not None:
            script = PANDAS_SCRIPT_TEMPLATE.format(call=file_format.pandas_call)
            # pandas takes several seconds to read an xlsx file, so one run is precise enough.
            repeat_count = 1 if format_name == "xlsx" else REPEAT_COUNT
            pandas_run = min(
                run_command(sys.executable, "-c", script, path) for _ in range(repeat_count)
            )
            pandas_seconds = float(pandas_run.stdout)
            pandas_cells = [
                f"{pandas_seconds:.2f}",
                f"{pandas_run.peak_mb:.0f}",
                format_ratio(pandas_seconds / parallel_run.seconds),
            ]
    print_row(
        format_name,
        f"{len(records):,}",
        f"{serial_run.seconds:.2f}",
        f"{parallel_run.seconds:.2f}",
        f"{parallel_run.peak_mb:.0f}",
        *pandas_cells,
    )


def benchmark_file_formats(corpora: Corpora) -> None:
    source_rows = max(
        (corpus.read_split("train") for corpus in corpora.select_for_timing()), key=len
    )
    termwise_columns = "One thread, s", "termwise, s", "Peak, MB"
    print_header("Format", "Rows", *termwise_columns, "pandas, s", "Peak, MB", "Ratio")
    formats_by_row_count = {160_000: list(FILE_FORMATS), 1_600_000: ["CSV", "TSV", "Parquet"]}
    for row_count, format_names in formats_by_row_count.items():
        records = generate_records(source_rows, row_count)
        for format_name in format_names:
            benchmark_format(format_name, records)
