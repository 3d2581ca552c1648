"""Converts labelled rows and keyword options to the corpus file and the flags that the CLI accepts."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ._native import encode_json_lines
from ._rows import Batch, get_column_keys, to_columns, to_list

CorpusSource: TypeAlias = bytes | str | os.PathLike[str]

_LIST_OPTIONS = {"text_column", "field_columns", "label_column", "stop_words"}
_JSON_OPTIONS = {"class_weights", "features"}
_STRING_OPTIONS = _LIST_OPTIONS | {"ngrams", "positive_label", "sheet", "encoder"}


def serialize_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Drop None values, and convert lists, dicts, numbers and paths where the CLI expects a string."""
    return {name: _serialize_option(name, value) for name, value in options.items() if value is not None}


def _serialize_option(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return value
    if name in _JSON_OPTIONS:
        return json.dumps(value)
    if name in _LIST_OPTIONS and not isinstance(value, int):
        return ",".join(map(str, value))
    if name == "ngrams" and isinstance(value, tuple):
        return "-".join(map(str, value))
    return str(value) if name in _STRING_OPTIONS else value


def prepare_corpus(
    data: Any, labels: Any, options: dict[str, Any], model_columns: Sequence[str] = ()
) -> CorpusSource:
    """Return `data` if it is a path, or else its rows encoded as JSON Lines.

    `model_columns` are the input columns of the model being evaluated, if any. The `text_column` and
    `label_column` that `labels` implies are written to `options`.
    """
    if isinstance(labels, str):
        options["label_column"], labels = labels, None
    if isinstance(data, str | os.PathLike):
        if labels is not None:
            raise TypeError("`labels` must be a column name when `data` is a path")
        return data
    columns = _extract_columns(data)
    is_text_list = isinstance(columns, list)
    if isinstance(columns, list):
        columns = {_resolve_column_name(data, options.get("text_column"), "text"): columns}
    if labels is not None:
        if is_text_list or not model_columns:
            options.setdefault("text_column", ",".join(columns))
        label_columns = _extract_label_columns(labels, options.get("label_column"))
        # A trailing underscore avoids a name collision with an input column.
        label_columns = {name + "_" * (name in columns): cells for name, cells in label_columns.items()}
        options["label_column"] = ",".join(label_columns)
        columns |= label_columns
    _validate_column_lengths(columns)
    return encode_json_lines(columns)


def _validate_column_lengths(columns: dict[str, list[Any]]) -> None:
    lengths = {len(cells) for cells in columns.values()}
    if len(lengths) > 1:
        row_counts = ", ".join(f"{len(cells)} in `{name}`" for name, cells in columns.items())
        raise ValueError(f"all input and label columns must have the same number of rows; got {row_counts}")
    if not any(lengths):
        raise ValueError("the data has no rows")


def _resolve_column_name(column: Any, configured_name: str | None, default_name: str) -> str:
    """Prefer a Series' name to `default_name`, so that the model can find the column in the same table."""
    series_name = getattr(column, "name", None)
    if isinstance(series_name, str) and series_name.strip():
        return configured_name or series_name
    return configured_name or default_name


def _extract_label_columns(labels: Any, configured_name: str | None) -> dict[str, list[Any]]:
    if (keys := get_column_keys(labels)) is not None:
        return to_columns(labels, keys)
    return {_resolve_column_name(labels, configured_name, "label"): to_list(labels)}


def _extract_columns(data: Any) -> Batch:
    """Return a dict of column name to values, or a list if `data` contains plain texts."""
    keys = list(data) if isinstance(data, Mapping) else get_column_keys(data)
    if keys is not None:
        return to_columns(data, keys)
    rows = to_list(data)
    if not any(isinstance(row, dict) for row in rows):
        if any(isinstance(row, tuple) for row in rows):
            raise TypeError("a row must be a str or a dict, not a tuple; pass texts and labels as two lists")
        return rows
    if not all(row is None or isinstance(row, dict) for row in rows):
        raise TypeError("rows must be either all dicts or all texts; got both")
    column_names = {name: None for row in rows for name in row or ()}
    return {str(name): [(row or {}).get(name) for row in rows] for name in column_names}
