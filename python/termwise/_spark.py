"""Wraps a model as a Spark user-defined function (UDF)."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._model import Model, Path, load

if TYPE_CHECKING:
    from pyspark.sql import Column

_SPARK_COLUMN_TYPES = {
    "predicted_label": "string",
    "predicted_labels": "array<string>",
    "predicted_probability": "double",
    "predicted_value": "double",
    "prediction_uncertain": "boolean",
}
_MAX_CACHED_MODELS = 8
# This LRU cache is keyed by the model's SHA-256. Spark serializes the UDF for each task, but reuses its
# Python workers, so module state persists between tasks.
_model_cache: OrderedDict[str, Model] = OrderedDict()


def spark_udf(
    model: Model | Path, *, threshold: float | None = None, min_confidence: float | None = None
) -> Callable[..., "Column"]:
    """Return a UDF that maps a DataFrame's columns to a struct of the columns that `termwise label` adds.

    >>> classify = termwise.spark_udf("tickets.model")
    >>> frame.withColumn("prediction", classify("body")).select("id", "prediction.*")

    Call the UDF with one text column, with one column per entry of `model.columns`, or with no arguments to
    select those columns by name. The model is serialized with the job, and each worker loads it once. This
    package must be installed on the workers.
    """
    from pyspark.sql.pandas.functions import pandas_udf

    if not isinstance(model, Model):
        model = load(model)
    # Labelling an empty batch validates the options on the driver, before any task runs.
    output_columns = model.label([], threshold=threshold, min_confidence=min_confidence)
    schema = ", ".join(f"{name} {_SPARK_COLUMN_TYPES[name]}" for name in output_columns)
    input_columns, model_bytes = model.columns, model.to_bytes()
    digest = hashlib.sha256(model_bytes).hexdigest()

    # Spark uses this function's name in default column names and query plans.
    def termwise(*columns: Any) -> Any:
        import pandas

        rows = (
            columns[0]
            if len(columns) == 1
            else pandas.DataFrame(dict(zip(input_columns, columns, strict=True)))
        )
        # One thread is enough, because Spark already runs one task per core.
        predictions = _get_or_load_model(digest, model_bytes).label(
            rows, threshold=threshold, min_confidence=min_confidence, threads=1
        )
        return pandas.DataFrame(predictions, dtype=object)

    # Without type annotations, Spark treats the function as a scalar pandas UDF.
    termwise.__annotations__ = {}
    udf = pandas_udf(termwise, schema)  # type: ignore[call-overload]

    def classify_columns(*columns: "Column | str") -> "Column":
        if len(columns) not in (0, 1, len(input_columns)):
            raise TypeError(
                f"got {len(columns)} columns; expected one text column, or {input_columns} in that order"
            )
        prediction_column: Column = udf(*(columns or input_columns))
        return prediction_column

    return classify_columns


def _get_or_load_model(digest: str, model_bytes: bytes) -> Model:
    if digest not in _model_cache:
        _model_cache[digest] = Model.from_bytes(model_bytes)
        if len(_model_cache) > _MAX_CACHED_MODELS:
            _model_cache.popitem(last=False)
    _model_cache.move_to_end(digest)
    return _model_cache[digest]
