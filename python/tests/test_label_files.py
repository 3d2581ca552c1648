"""Tests that Arrow, pandas and Polars can read the output files of `termwise label`."""

import datetime
import json
import uuid
from decimal import Decimal
from pathlib import Path

import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from conftest import TrainedModelFactory, label_file, run_cli, write_json_lines

TIMESTAMP = datetime.datetime(2024, 5, 1, 12, tzinfo=datetime.timezone.utc)
SAMPLE_UUID = uuid.UUID(int=0xFEDCBA << 70)
TEXTS = ["@anna refund my invoice", None, "=late parcel"]
ALL_TYPES_TABLE = pyarrow.table(
    {
        "id": pyarrow.array([1, None, 2**64 - 1], pyarrow.uint64()),
        "at": pyarrow.array([TIMESTAMP, None, TIMESTAMP], pyarrow.timestamp("ns", "Asia/Tokyo")),
        "text": pyarrow.array(TEXTS, pyarrow.large_string()),
        "took": pyarrow.array([5, None, 7], pyarrow.duration("ms")),
        "price": [Decimal("1.50"), None, Decimal("-0.01")],
        "plan": pyarrow.array(["free", None, "free"]).dictionary_encode(),
        "key": pyarrow.array([SAMPLE_UUID.bytes, None, SAMPLE_UUID.bytes], pyarrow.uuid()),
        "blob": [b"\xff\x00", None, b""],
        "tags": [[["a"], []], None, []],
        "user": [{"name": "Anna", "score": 0.1}, None, {"name": None, "score": 2.0}],
    }
)


@pytest.mark.parametrize("variant", ["classes", "multilabel", "regression"])
def test_parquet_output_preserves_every_column_type(
    variant: str, get_trained_model: TrainedModelFactory, tmp_path: Path
) -> None:
    trained_model, table = get_trained_model(variant), pyarrow.concat_tables([ALL_TYPES_TABLE] * 20_000)
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet", row_group_size=25_001, compression="zstd")
    label_file(trained_model.model_path, tmp_path / "in.parquet", tmp_path / "first_pass.parquet")
    label_file(trained_model.model_path, tmp_path / "first_pass.parquet", tmp_path / "out.parquet")
    output_table = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    expected_columns = trained_model.model.label([text or "" for text in TEXTS] * 20_000)
    assert output_table.column_names == table.column_names + list(expected_columns)
    assert output_table.drop_columns(list(expected_columns)).equals(
        pyarrow.parquet.read_table(tmp_path / "in.parquet")
    )
    assert output_table.select(list(expected_columns)).to_pydict() == expected_columns
    assert (
        polars.read_parquet(tmp_path / "out.parquet").select(list(expected_columns)).to_dict(as_series=False)
        == expected_columns
    )


def test_pandas_and_polars_frames_round_trip(get_trained_model: TrainedModelFactory, tmp_path: Path) -> None:
    input_path, output_path = tmp_path / "in.parquet", tmp_path / "out.parquet"
    pandas_frame = pandas.DataFrame({"text": TEXTS, "plan": pandas.Categorical(list("aba"))}, index=[7, 3, 5])
    pandas_frame.to_parquet(input_path)
    label_file(get_trained_model("classes").model_path, input_path, output_path)
    pandas.testing.assert_frame_equal(pandas.read_parquet(output_path)[["text", "plan"]], pandas_frame)

    polars_frame = polars.DataFrame(
        {"text": TEXTS, "plan": polars.Series(list("aba"), dtype=polars.Enum(["b", "a"]))}
    )
    polars_frame.write_parquet(input_path)
    label_file(get_trained_model("classes").model_path, input_path, output_path)
    assert polars.read_parquet(output_path).schema["plan"] == polars_frame.schema["plan"]
    assert polars.read_parquet(output_path)["predicted_label"][2] == "shipping"


def test_parquet_converts_to_typed_json(get_trained_model: TrainedModelFactory, tmp_path: Path) -> None:
    pyarrow.parquet.write_table(ALL_TYPES_TABLE, tmp_path / "in.parquet")
    stdout = run_cli(
        "label",
        "--model",
        get_trained_model("classes").model_path,
        tmp_path / "in.parquet",
        "--format",
        "jsonl",
    )
    rows = [json.loads(line) for line in stdout.splitlines()]
    column_names = ["id", "text", "took", "plan", "tags", "user"]
    expected_rows = (
        ALL_TYPES_TABLE.set_column(3, "took", ALL_TYPES_TABLE["took"].cast("int64"))
        .select(column_names)
        .to_pylist()
    )
    assert [{name: row[name] for name in column_names} for row in rows] == expected_rows
    assert (rows[0]["price"], rows[0]["blob"], rows[0]["at"][:16]) == ("1.50", "/wA=", "2024-05-01 12:00")
    assert rows[0]["key"] == str(SAMPLE_UUID)


def test_json_converts_to_typed_parquet(get_trained_model: TrainedModelFactory, tmp_path: Path) -> None:
    flat_record = {
        "text": "late parcel",
        "n": 1,
        "id": 2**60,
        "ok": True,
        "mixed": 1,
        "none": None,
        "empty": {},
    }
    nested_record: dict[str, object] = {
        "text": None,
        "n": 2.5,
        "mixed": [1],
        "deep": [{"a": [1, None], "b": {"c": "x"}}, None, {"a": []}],
    }
    # The last record introduces a new column several megabytes into the file.
    input_path = write_json_lines(tmp_path / "in.jsonl", [flat_record] * 60_000 + [{}, nested_record])
    label_file(get_trained_model("classes").model_path, input_path, tmp_path / "out.parquet")
    output_table = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    assert [str(column_type) for column_type in output_table.schema.types[:5]] == [
        "string",
        "double",
        "int64",
        "bool",
        "string",
    ]
    flat_row, empty_row, nested_row = output_table.select(range(8)).slice(59_999).to_pylist()
    assert flat_row == flat_record | {"mixed": "1", "empty": "{}", "deep": None}
    assert empty_row == dict.fromkeys(flat_row)
    expected_nested_value: list[object] = [{"a": [1, None], "b": {"c": "x"}}, None, {"a": [], "b": None}]
    assert nested_row == empty_row | {"n": 2.5, "mixed": "[1]", "deep": expected_nested_value}
