"""Converts NumPy, pandas, Polars and Arrow data to plain lists, without importing those libraries."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias

from ._native import Scorer


class Table(Protocol):
    """A pandas or Polars DataFrame, or an Arrow table or record batch."""

    @property
    def columns(self) -> Any: ...


Row: TypeAlias = str | Mapping[str, Any]
Rows: TypeAlias = Iterable[Any] | Table
Batch: TypeAlias = list[Any] | dict[str, list[Any]]
"""The input format of the native module: a list of rows, or a dict of column name to values."""


def get_column_keys(data: Any) -> list[Any] | None:
    """Return the column keys of `data`, or None if it is not a table."""
    data_type = type(data)
    if hasattr(data_type, "collect"):
        raise TypeError(
            f"{data_type.__name__} is lazily evaluated; call collect() first, or use termwise.spark_udf on Spark"
        )
    # Attributes are looked up on the type, because a pandas Series exposes its index labels as attributes.
    if hasattr(data_type, "column_names"):
        keys = list(data.column_names)
    elif hasattr(data_type, "columns"):
        keys = list(data.columns)
    else:
        return None
    if len(set(keys)) < len(keys):
        raise ValueError(f"the table has duplicate column names: {keys}")
    return keys


def to_list(values: Any) -> list[Any]:
    if isinstance(values, list):
        return values
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"expected a list, a column or a table of rows; got {values!r:.60}")
    if (dimension_count := getattr(values, "ndim", 1)) != 1:
        if dimension_count != 2 or values.shape[1] != 1:  # type: ignore[attr-defined]
            raise TypeError("an array must have shape (n,) or (n, 1); for multiple columns, pass a DataFrame")
        values = values[:, 0]  # type: ignore[index]
    for method_name in ("to_pylist", "to_list", "tolist"):
        if hasattr(type(values), method_name):
            items: list[Any] = getattr(values, method_name)()
            return items
    return list(values)


def to_columns(table: Any, keys: Iterable[Any]) -> dict[str, list[Any]]:
    return {str(key): to_list(table[key]) for key in keys}


def prepare_input(data: Any, scorer: Scorer) -> tuple[Batch, bool]:
    """Return `(batch, is_single_row)`: `data` as a batch for `scorer`, and whether it was a single row."""
    # A plain tuple is used because this runs on every call, where a NamedTuple would add measurable latency.
    if isinstance(data, str):
        return [data], True
    if isinstance(data, list):
        return data, False
    if isinstance(data, Mapping):
        input_values = [value for name, value in data.items() if scorer.reads_column(str(name))]
        if input_values and all(isinstance(value, list) for value in input_values):
            raise TypeError("a dict is one record; pass multiple records as a list of dicts or a DataFrame")
        return [dict(data)], True
    # A row of a pandas DataFrame is a Series whose index contains the column names.
    if _is_pandas_row(data, scorer):
        return [data.to_dict()], True
    if data is None or isinstance(data, bytes | float) or type(data).__name__ == "NAType":
        return [data], True
    keys = get_column_keys(data)
    if keys is None:
        return to_list(data), False
    input_keys = [key for key in keys if scorer.reads_column(str(key))]
    # If an input column has no match, all columns are passed, so that the scorer can resolve nested
    # columns or report the missing ones.
    return to_columns(data, input_keys if len(input_keys) == len(scorer.columns()) else keys), False


def _is_pandas_row(data: Any, scorer: Scorer) -> bool:
    if not hasattr(type(data), "iloc") or data.ndim != 1:
        return False
    return all(name in data.index for name in scorer.columns())


def iterate_rows(batch: Batch) -> Iterable[Any]:
    if isinstance(batch, list):
        return batch
    return (dict(zip(batch, cells, strict=True)) for cells in zip(*batch.values(), strict=True))
