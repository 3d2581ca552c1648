"""Labels twenty million rows with `termwise label` and with Spark."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

from commands import run_command
from corpora import Corpora
from speed import prepare_models
from tables import format_rate, print_header, print_row

PARQUET_ROW_COUNT, ROW_GROUP_SIZE = 20_000_000, 1_000_000
# CSV and JSON Lines files are several times larger than Parquet, so they have fewer rows.
TEXT_FORMAT_ROW_COUNT = 5_000_000


def write_parquet(path: Path, texts: list[str], row_count: int) -> None:
    """Write rows of an id, a timestamp and a text. Appending the id makes every text unique."""
    import pyarrow.compute
    import pyarrow.parquet

    def build_row_group(first_id: int) -> pyarrow.Table:
        id_range = range(first_id, first_id + ROW_GROUP_SIZE)
        ids = pyarrow.array(id_range)
        base_texts = pyarrow.array(texts).take([row_id % len(texts) for row_id in id_range])
        unique_texts = pyarrow.compute.binary_join_element_wise(base_texts, ids.cast("string"), " ")
        return pyarrow.table(
            {"id": ids, "at": ids.cast(pyarrow.timestamp("ms", "UTC")), "text": unique_texts}
        )

    with pyarrow.parquet.ParquetWriter(path, build_row_group(0).schema) as writer:
        for first_id in range(0, row_count, ROW_GROUP_SIZE):
            writer.write_table(build_row_group(first_id))


def time_spark_job(model_path: str, input_path: str, output_path: str) -> float:
    """Return the seconds from the read to the last write, excluding Spark's startup."""
    import termwise
    from pyspark.sql import SparkSession

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    builder = SparkSession.builder.master("local-cluster[2,1,1024]")
    spark = builder.config("spark.ui.enabled", "false").getOrCreate()
    classify_rows = termwise.spark_udf(model_path)
    start_time = time.perf_counter()
    frame = spark.read.parquet(input_path)
    labelled_frame = frame.withColumn("prediction", classify_rows())
    labelled_frame.select(*frame.columns, "prediction.*").write.parquet(output_path)
    return time.perf_counter() - start_time


def count_matching_rows(cli_output_path: Path, spark_output_directory: Path) -> int:
    """Count the rows whose prediction columns are equal in both outputs."""
    import polars

    columns = ["id", "predicted_label", "predicted_probability", "prediction_uncertain"]
    cli_frame = polars.scan_parquet(cli_output_path).select(columns)
    spark_frame = polars.scan_parquet(spark_output_directory / "*.parquet").select(columns)
    return int(cli_frame.join(spark_frame, on=columns).select(polars.len()).collect().item())


def benchmark_bulk_labelling(corpora: Corpora) -> None:
    for corpus in corpora.select_by_name("sms-spam"):
        with tempfile.TemporaryDirectory(dir=corpora.work_directory) as directory_name:
            directory = Path(directory_name)
            model_path, texts = prepare_models(corpus).termwise, corpus.read_texts("test")
            write_parquet(directory / "full.parquet", texts, PARQUET_ROW_COUNT)
            write_parquet(directory / "subset.parquet", texts, TEXT_FORMAT_ROW_COUNT)
            print_header("Input, output", "Rows", "Seconds", "CPU seconds", "Rows/s", "Peak, MB")
            benchmark_cli(model_path, directory)
            benchmark_spark(model_path, directory)


def benchmark_cli(model_path: Path, directory: Path) -> None:
    def time_labelling(title: str, row_count: int, input_name: str, output_name: str) -> None:
        input_path, output_path = directory / input_name, directory / output_name
        command = "termwise", "label", "--model", model_path, input_path, "--out", output_path
        fastest_run = min(run_command(*command) for _ in range(2))
        print_row(
            title,
            f"{row_count:,}",
            f"{fastest_run.seconds:.1f}",
            f"{fastest_run.cpu_seconds:.1f}",
            format_rate(row_count / fastest_run.seconds),
            f"{fastest_run.peak_mb:.0f}",
        )

    time_labelling("Parquet, Parquet", PARQUET_ROW_COUNT, "full.parquet", "labelled.parquet")
    for format_name, extension in (("CSV", "csv"), ("JSON Lines", "jsonl")):
        subset_name = f"subset.{extension}"
        for title, input_name, output_name in (
            (f"Parquet, {format_name}", "subset.parquet", subset_name),
            (f"{format_name}, {format_name}", subset_name, f"relabelled.{extension}"),
            (f"{format_name}, Parquet", subset_name, "relabelled.parquet"),
        ):
            time_labelling(title, TEXT_FORMAT_ROW_COUNT, input_name, output_name)
        for path in directory.glob(f"*.{extension}"):
            path.unlink()


def benchmark_spark(model_path: Path, directory: Path) -> None:
    """Time Spark, and compare its output with the file that `benchmark_cli` wrote."""
    seconds = run_command(
        sys.executable, __file__, model_path, directory / "full.parquet", directory / "spark"
    ).parse_json()
    print_row(
        "Parquet, Parquet on Spark",
        f"{PARQUET_ROW_COUNT:,}",
        f"{seconds:.1f}",
        "",
        format_rate(PARQUET_ROW_COUNT / seconds),
        "",
    )
    match_count = count_matching_rows(directory / "labelled.parquet", directory / "spark")
    print(f"\nSpark and the CLI agree on {match_count:,} of {PARQUET_ROW_COUNT:,} rows.")


if __name__ == "__main__":
    print(json.dumps(time_spark_job(*sys.argv[1:])))
