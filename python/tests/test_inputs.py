"""Tests the supported input types, and the exceptions for invalid input."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy
import pandas
import polars
import pyarrow
import pytest
from conftest import TrainedModelFactory, generate_rows

import termwise

TEXTS = ["refund my invoice", None, "the parcel is late"]
EXPECTED_LABELS = ["billing", None, "shipping"]
COLUMN_FACTORIES: dict[str, Callable[[Any], Any]] = {
    "list": list,
    "tuple": tuple,
    "generator": lambda texts: (text for text in texts),
    "numpy": lambda texts: numpy.array(texts, dtype=object),
    "numpy column": lambda texts: numpy.array(texts, dtype=object).reshape(-1, 1),
    "pandas": pandas.Series,
    "pandas NA": lambda texts: pandas.Series(texts, dtype="string"),
    "pandas category": lambda texts: pandas.Series(texts, dtype="category"),
    "pandas reindexed": lambda texts: pandas.Series(texts, index=[7, 7, 2]),
    "polars": polars.Series,
    "polars category": lambda texts: polars.Series(texts, dtype=polars.Categorical),
    "arrow": pyarrow.array,
    "arrow view": lambda texts: pyarrow.array(texts, pyarrow.string_view()),
    "arrow dictionary": lambda texts: pyarrow.array(texts).dictionary_encode(),
    "arrow chunks": lambda texts: pyarrow.chunked_array([["skipped", texts[0]], texts[1:]]).slice(1),
    "arrow scalars": lambda texts: list(pyarrow.array(texts)),
}
TABLE_FACTORIES: dict[str, Callable[[Any], Any]] = {
    "dicts": list,
    "pandas": pandas.DataFrame,
    "polars": polars.DataFrame,
    "arrow": pyarrow.Table.from_pylist,
    "arrow batch": pyarrow.RecordBatch.from_pylist,
}


@pytest.mark.parametrize("column_type", COLUMN_FACTORIES)
def test_every_column_type_is_accepted_and_nulls_propagate(column_type: str, model: termwise.Model) -> None:
    create_column = COLUMN_FACTORIES[column_type]
    assert model.predict(create_column(TEXTS)) == EXPECTED_LABELS
    assert [row and next(iter(row)) for row in model.predict_proba(create_column(TEXTS))] == EXPECTED_LABELS
    assert [row and row.label for row in model.explain(create_column(TEXTS))] == EXPECTED_LABELS
    assert model.label(create_column(TEXTS))["prediction_uncertain"] == [False, None, False]


@pytest.mark.parametrize("table_type", TABLE_FACTORIES)
def test_every_table_type_is_accepted_for_prediction_and_training(
    table_type: str, get_trained_model: TrainedModelFactory
) -> None:
    model = get_trained_model("records").model
    rows = [
        {"id": 1, "Subject": "help", "body": "refund my invoice", "seats": 1},
        {"id": 2, "Subject": None, "body": "refund my invoice", "seats": 5},
        {"id": 3, "Subject": None, "body": None, "seats": None},
    ]
    assert model.predict(TABLE_FACTORIES[table_type](rows)) == ["billing", "sales", None]
    assert model.explain(TABLE_FACTORIES[table_type](rows))[1].terms[0]["term"] == "seats=5"
    training_table = TABLE_FACTORIES[table_type](generate_rows("records", 300))
    options = {"text_column": ["subject", "body"], "field_columns": ["seats"], "pretrained": "none"}
    assert termwise.train(training_table, "label", **options).to_bytes() == model.to_bytes()


def test_single_row_returns_single_prediction(
    model: termwise.Model, get_trained_model: TrainedModelFactory
) -> None:
    assert model.predict("refund my invoice") == model.predict({"text": "refund my invoice"}) == "billing"
    assert [model.predict(null) for null in (None, math.nan, pandas.NA)] == [None] * 3  # type: ignore[arg-type]
    assert model.predict("") in model.labels
    assert model.predict("refund \ud83d invoice") == "billing"
    assert model.predict([]) == []
    frame = pandas.DataFrame(generate_rows("records", 20))
    record_model = get_trained_model("records").model
    assert list(frame.apply(record_model.predict, axis=1)) == record_model.predict(frame)


def test_nested_fields_are_resolved_by_dotted_path() -> None:
    rows = [
        {"mail": {"subject": row["subject"], "body": row["body"]}} for row in generate_rows("records", 200)
    ]
    labels = [row["label"] for row in generate_rows("records", 200)]
    model = termwise.train(rows, labels, pretrained="none", search=False)
    assert model.columns == ["mail.subject", "mail.body"]
    table = pyarrow.Table.from_pylist([{"mail": {"subject": None, "body": "late parcel"}}, {"mail": None}])
    assert model.predict(table) == ["shipping", None]


def test_threshold_changes_the_predicted_label_and_probability(
    get_trained_model: TrainedModelFactory,
) -> None:
    model = get_trained_model("binary").model
    probabilities = model.predict_proba("late parcel")
    assert probabilities and probabilities["spam"] < 0.5
    output_columns = model.label(["late parcel"], threshold=0, min_confidence=0.5)
    assert output_columns == {
        "predicted_label": ["spam"],
        "predicted_probability": [probabilities["spam"]],
        "prediction_uncertain": [True],
    }


def test_training_uses_the_test_set_and_unlabelled_rows() -> None:
    frame = pandas.DataFrame(generate_rows("classes", 200))
    frame.loc[:9, "label"] = None
    test_frame = pandas.DataFrame(generate_rows("classes", 40, seed=3))
    report = termwise.train(
        frame["text"],
        frame["label"],
        test=(test_frame["text"], test_frame["label"]),
        unlabelled=["one more"],
        pretrained="none",
    ).report
    assert report
    assert (report["corpus"]["rows_unlabelled"], report["test"]["rows_used"]) == (10, 40)


def test_series_name_becomes_the_input_column_name() -> None:
    frame = pandas.DataFrame(generate_rows("classes", 100)).set_axis(["Message, in full", "team"], axis=1)
    test_set = ["late parcel", "refund my card"], ["shipping", "billing"]
    model = termwise.train(frame["Message, in full"], frame["team"], test=test_set, pretrained="none")
    assert model.columns == ["Message, in full"]
    assert model.predict(frame) == list(frame["team"])
    assert (
        model.evaluate(frame)["metrics"]["accuracy"] == model.evaluate(*test_set)["metrics"]["accuracy"] == 1
    )


def test_encoding_fallback_emits_data_warning(tmp_path: Path) -> None:
    rows = "".join(f"café {word} {index},{word}\n" for word in ("late", "paid") for index in range(20))
    (tmp_path / "cp1252.csv").write_bytes(f"text,label\n{rows}".encode("cp1252"))
    with pytest.warns(termwise.DataWarning) as recorded_warnings:
        termwise.train(tmp_path / "cp1252.csv", pretrained="none")
    assert "not valid UTF-8" in str(recorded_warnings[0].message)
    assert recorded_warnings[0].filename == __file__


class ErrorCase(NamedTuple):
    call: Callable[[termwise.Model], object]
    exception_type: type[Exception]
    message_pattern: str


ERROR_CASES = [
    ErrorCase(lambda model: model.predict(["a", 7]), TypeError, "row 1 is 7"),
    ErrorCase(lambda model: model.predict(7), TypeError, "expected a list"),  # type: ignore[arg-type]
    ErrorCase(
        lambda model: model.predict(pandas.DataFrame({"body": ["a"]})),
        ValueError,
        'missing columns "text" and unknown columns "body"',
    ),
    ErrorCase(
        lambda model: model.predict(polars.LazyFrame({"text": ["a"]})), TypeError, r"call collect\(\) first"
    ),
    ErrorCase(lambda model: model.predict(numpy.array([["a", "b"]])), TypeError, "pass a DataFrame"),
    ErrorCase(lambda model: model.predict({"text": ["refund", "parcel"]}), TypeError, "a dict is one record"),
    ErrorCase(lambda model: model.predict("a", threshold=0.5), ValueError, "threshold: requires a two-class"),
    ErrorCase(lambda model: model.predict("a", threads=0), ValueError, "threads"),
    ErrorCase(lambda model: model.explain("a", label="sales"), ValueError, 'no label "sales"'),
    ErrorCase(lambda model: model.explain("a", top_terms=-1), ValueError, "top_terms: "),
    ErrorCase(lambda model: model.evaluate(["a", "b"], ["x", "y"]), ValueError, "billing"),
    ErrorCase(
        lambda model: model.save("missing/directory/out.model"),
        FileNotFoundError,
        "missing/directory/out.model",
    ),
    ErrorCase(lambda _: termwise.load("missing.model"), FileNotFoundError, "missing.model"),
    ErrorCase(lambda _: termwise.load(__file__), ValueError, "neither a complete model file"),
    ErrorCase(lambda model: termwise.Model.from_bytes(model.to_bytes()[:-9]), ValueError, "model file"),
    ErrorCase(lambda _: termwise.train("missing.csv"), FileNotFoundError, "missing.csv"),
    ErrorCase(lambda _: termwise.train(["a", "b"], ["x"]), ValueError, "2 in `text`, 1 in `label`"),
    ErrorCase(lambda _: termwise.train([], []), ValueError, "no rows"),
    ErrorCase(
        lambda _: termwise.train(["a b", "c d"], ["x", "y"], ngram=2), TypeError, "unknown option `ngram`"
    ),
    ErrorCase(lambda _: termwise.train(["a b", "c d"], ["x", "y"], ngrams=9), ValueError, "ngrams: "),
    ErrorCase(
        lambda _: termwise.train(["a b", "c d"], ["x", "y"], algorithm="tree"), ValueError, "algorithm: .*svm"
    ),
]


@pytest.mark.parametrize(("call", "exception_type", "message_pattern"), ERROR_CASES)
def test_invalid_input_raises_a_builtin_exception(
    call: Callable[[termwise.Model], object],
    exception_type: type[Exception],
    message_pattern: str,
    model: termwise.Model,
) -> None:
    with pytest.raises(exception_type, match=message_pattern):
        call(model)
