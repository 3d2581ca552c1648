"""Tests scoring on a local Spark cluster with two worker processes."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import MODEL_VARIANTS, TrainedModelFactory, generate_rows, label_file
from pyspark.sql import SparkSession, functions

import termwise


@pytest.fixture(scope="module")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    warehouse_directory = tmp_path_factory.mktemp("spark")
    os.environ.update(
        PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1"
    )
    spark_config = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(warehouse_directory),
        "spark.executor.memory": "600m",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
        "spark.cores.max": "2",
    }
    session = (
        SparkSession.builder.master("local-cluster[2,1,1024]").config(map=dict(spark_config)).getOrCreate()
    )
    yield session
    session.stop()


@pytest.mark.parametrize("variant", MODEL_VARIANTS)
def test_spark_predictions_match_python(
    variant: str, spark: SparkSession, get_trained_model: TrainedModelFactory
) -> None:
    model = get_trained_model(variant).model
    rows = [[row[name] for name in model.columns] for row in generate_rows(variant, 500, seed=4)]
    rows.append([None] * len(model.columns))
    frame = spark.createDataFrame(rows, model.columns)
    predictions = (
        frame.select(termwise.spark_udf(model)().alias("prediction"))
        .select("prediction.*")
        .toArrow()
        .to_pydict()
    )
    assert predictions == model.label([dict(zip(model.columns, row, strict=True)) for row in rows])


def test_each_worker_loads_the_model_once(
    spark: SparkSession,
    get_trained_model: TrainedModelFactory,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    def load_and_log_model(digest: str, model_bytes: bytes) -> termwise.Model:
        """Run in a worker, and tag each model instance with a random id to detect reloads."""
        from termwise._spark import _get_or_load_model

        model = _get_or_load_model(digest, model_bytes)
        instance_id = vars(model).setdefault("instance_id", os.urandom(8).hex())
        with (tmp_path / "batches").open("a") as log_file:
            print(os.getpid(), os.getppid(), instance_id, file=log_file)
        return model

    monkeypatch.setattr("termwise._spark._get_or_load_model", load_and_log_model)
    classify_columns = termwise.spark_udf(get_trained_model("binary").model_path, threshold=0.0)
    prediction_column = classify_columns(functions.concat_ws(" ", functions.lit("late parcel"), "id"))
    rows = spark.range(2400, numPartitions=24).select(prediction_column["predicted_label"]).collect()
    assert [row[0] for row in rows] == ["spam"] * 2400
    log_entries = [line.split() for line in (tmp_path / "batches").read_text().splitlines()]
    worker_pids, executor_pids, instance_ids = (set(column) for column in zip(*log_entries, strict=True))
    assert (len(log_entries), len(executor_pids)) == (24, 2)
    assert len(instance_ids) == len(worker_pids) <= 4


def test_spark_parquet_round_trips_through_the_cli(
    spark: SparkSession, get_trained_model: TrainedModelFactory, tmp_path: Path
) -> None:
    frame = spark.sql("select 'late parcel' text, map('a', array(1.5)) extra, current_timestamp() at")
    frame.write.parquet(str(tmp_path / "in"))
    [partition_path] = (tmp_path / "in").glob("*.parquet")
    label_file(get_trained_model("multilabel").model_path, partition_path, tmp_path / "out.parquet")
    [input_row], [output_row] = (
        spark.read.parquet(str(path)).collect() for path in (partition_path, tmp_path / "out.parquet")
    )
    assert output_row.asDict() == input_row.asDict() | {
        "predicted_labels": ["shipping"],
        "prediction_uncertain": False,
    }


def test_invalid_arguments_fail_on_the_driver(spark: SparkSession, model: termwise.Model) -> None:
    with pytest.raises(ValueError, match="min_confidence"):
        termwise.spark_udf(model, min_confidence=2)
    with pytest.raises(TypeError, match="got 2 columns"):
        termwise.spark_udf(model)("a", "b")
