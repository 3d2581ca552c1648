"""Training, loading and using a model."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, overload

from . import _native
from ._corpus import prepare_corpus, serialize_options
from ._explanation import Explanation, Explanations
from ._reports import emit_report_warnings
from ._rows import Row, Rows, iterate_rows, prepare_input

Path: TypeAlias = str | os.PathLike[str]
CorpusInput: TypeAlias = Path | Rows | Mapping[str, Iterable[Any]]


class Model:
    """A model returned by `train` or `load`. It is immutable, thread-safe and picklable.

    The prediction methods accept one text or record (a dict keyed by the training file's column names), or a
    batch: a list, or a pandas, Polars or Arrow column or table. A null row returns None. Large batches use
    `threads` threads, by default one per core.
    """

    report: dict[str, Any] | None
    """The training report, as `termwise train --json` prints it. It is None for a model loaded from a file."""

    def __init__(self, scorer: _native.Scorer, report: dict[str, Any] | None = None) -> None:
        self._scorer = scorer
        self.report = report

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        """Deserialize a model file or a JSON weight table."""
        return cls(_native.Scorer.from_bytes(data))

    def to_bytes(self) -> bytes:
        """Serialize the model in the model file format."""
        return self._scorer.to_bytes()

    def save(self, path: Path) -> None:
        """Write the model file atomically: on failure, an existing file at `path` is unchanged."""
        self._scorer.save(path)

    @property
    def task(self) -> str:
        """The task type: `classification`, `multilabel` or `regression`."""
        return self._scorer.task()

    @property
    def labels(self) -> list[str]:
        """The label names. The list is empty for a regression model."""
        return self._scorer.labels()

    @property
    def positive_label(self) -> str | None:
        """The label that `threshold` applies to in a binary classifier."""
        return self._scorer.positive_label()

    @property
    def columns(self) -> list[str]:
        """The names of the columns that the model reads from a record or a table."""
        return self._scorer.columns()

    def predict(
        self, rows: Row | Rows | None, *, threshold: float | None = None, threads: int | None = None
    ) -> Any:
        """Return a label, a list of labels or a number for each row, depending on the task.

        `threshold` is the decision threshold for the positive label of a binary classifier, or for every
        label of a multi-label model.
        """
        batch, is_single_row = prepare_input(rows, self._scorer)
        predictions = self._scorer.predict(batch, threshold, threads)
        return predictions[0] if is_single_row else predictions

    @overload
    def predict_proba(
        self, rows: Row, *, top_labels: int | None = None, threads: int | None = None
    ) -> dict[str, float] | None: ...
    @overload
    def predict_proba(
        self, rows: Rows, *, top_labels: int | None = None, threads: int | None = None
    ) -> list[dict[str, float] | None]: ...
    def predict_proba(
        self, rows: Row | Rows, *, top_labels: int | None = None, threads: int | None = None
    ) -> Any:
        """Return a dict of label to probability for each row, highest first, limited to `top_labels`."""
        batch, is_single_row = prepare_input(rows, self._scorer)
        predictions = self._scorer.predict_probabilities(batch, top_labels, threads)
        return predictions[0] if is_single_row else predictions

    def label(
        self,
        rows: Rows,
        *,
        threshold: float | None = None,
        min_confidence: float | None = None,
        threads: int | None = None,
    ) -> dict[str, list[Any]]:
        """Return the columns that `termwise label` adds, as lists: `frame.assign(**model.label(frame))`.

        A prediction whose probability is below `min_confidence` is flagged as uncertain.
        """
        batch, _ = prepare_input(rows, self._scorer)
        return self._scorer.predict_columns(batch, threshold, min_confidence, threads)

    def explain(
        self,
        rows: Row | Rows | None,
        *,
        top_terms: int | None = None,
        label: str | None = None,
        top_labels: int | None = None,
        threshold: float | None = None,
        min_confidence: float | None = None,
        threads: int | None = None,
    ) -> Any:
        """Return an `Explanation` for one row, or `Explanations` for a batch. Jupyter renders both as HTML.

        An explanation lists the `top_terms` terms (default 5) with the largest positive and negative
        contributions to `label`, which defaults to the predicted label.
        """
        batch, is_single_row = prepare_input(rows, self._scorer)
        options = {
            "top_terms": top_terms,
            "label": label,
            "top_labels": top_labels,
            "threshold": threshold,
            "min_confidence": min_confidence,
            "threads": threads,
        }
        explanations = Explanations()
        for row, result_json in zip(iterate_rows(batch), self._scorer.explain(batch, options), strict=True):
            explanation = None if result_json is None else Explanation(json.loads(result_json))
            if explanation is not None:
                explanation.row = row
            explanations.append(explanation)
        return explanations[0] if is_single_row else explanations

    def evaluate(self, data: CorpusInput, labels: Rows | None = None, **options: Any) -> dict[str, Any]:
        """Evaluate the model, and return the report that `termwise evaluate --json` prints.

        `data` and `labels` accept the same values as in `train`.
        """
        options = serialize_options(options)
        corpus = prepare_corpus(data, labels, options, self.columns)
        report: dict[str, Any] = json.loads(_native.evaluate(self._scorer, corpus, options))
        emit_report_warnings(report)
        return report

    def terms(self, count: int = 10) -> list[dict[str, Any]]:
        """Return the `count` terms with the largest weights `for` and `against` each label."""
        terms: list[dict[str, Any]] = json.loads(self._scorer.serialize_top_terms(count))
        return terms

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),), {"report": self.report}

    def __repr__(self) -> str:
        label_summary = f" into {len(self.labels)} labels" if self.labels else ""
        return f"<termwise.Model: {self.task}{label_summary}, from {', '.join(self.columns)}>"


def load(path: Path) -> Model:
    """Load a JSON weight table or a model file, such as one that the server or the CLI wrote."""
    return Model(_native.Scorer.load(path))


def train(
    data: CorpusInput,
    labels: Rows | None = None,
    *,
    test: CorpusInput | tuple[Rows, Rows] | None = None,
    unlabelled: CorpusInput | None = None,
    **options: Any,
) -> Model:
    """Train a model. The task is inferred from the labels, and the model's `report` has its metrics.

    Args:
        data: The path of any file that `termwise train` reads, a table with a column of labels, or the texts
            or records that correspond to `labels`.
        labels: A label, a list of labels or a number for each row, or the name of the label column.
        test: A test set that replaces the held-out rows: the same types as `data`, or `(rows, labels)`.
        unlabelled: Unlabelled texts or records for semi-supervised training, or their path.
        options: The flags of `termwise train`, such as `pretrained="none"`, `field_columns=["plan"]` or
            `threads=4`.
    """
    model = train_model(data, labels, test, unlabelled, options)
    emit_report_warnings(model.report or {})
    return model


def train_model(data: Any, labels: Any, test: Any, unlabelled: Any, options: Mapping[str, Any]) -> Model:
    """Train like `train`, but without emitting the report's warnings."""
    flags = serialize_options(options)
    if "TERMWISE_ENCODER" in os.environ:
        flags.setdefault("encoder", os.environ["TERMWISE_ENCODER"])
    corpus = prepare_corpus(data, labels, flags)
    if test is not None:
        test_rows, test_labels = test if isinstance(test, tuple) else (test, None)
        test = prepare_corpus(test_rows, test_labels, dict(flags))
    if unlabelled is not None:
        unlabelled = prepare_corpus(unlabelled, None, {})
    scorer, report_json = _native.train(corpus, test, unlabelled, flags)
    return Model(scorer, json.loads(report_json))
