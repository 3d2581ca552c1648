"""A scikit-learn estimator."""

from typing import Any

try:
    import numpy as np
    from numpy.typing import NDArray
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets, type_of_target
    from sklearn.utils.validation import check_is_fitted, column_or_1d
except ImportError as error:
    raise ImportError("termwise.Classifier requires scikit-learn 1.6 or later") from error

from ._model import train_model
from ._rows import Rows, get_column_keys


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of texts or DataFrame rows, for `Pipeline`, `cross_val_score` and `GridSearchCV`.

    `y` has one class per row, of any type, or is a binary indicator matrix with one column per label. The
    parameters are options of `termwise.train`, and `options` is a dict of any others. A parameter that is
    None is selected on validation rows. scikit-learn's output arrays cannot contain nulls, so a null row
    is predicted as an empty text.

    Attributes:
        classes_: The classes, in the order of the columns of `predict_proba`.
        model_: The fitted `termwise.Model`, which can be saved, served and used for explanations.
    """

    def __init__(
        self,
        *,
        algorithm: str | None = None,
        search: bool | None = None,
        pretrained: str | None = None,
        penalty: float | None = None,
        ngrams: str | tuple[int, int] | None = None,
        class_weights: str | dict[Any, float] | None = None,
        field_columns: list[str] | None = None,
        threads: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.search = search
        self.pretrained = pretrained
        self.penalty = penalty
        self.ngrams = ngrams
        self.class_weights = class_weights
        self.field_columns = field_columns
        self.threads = threads
        self.options = options

    def fit(self, X: Rows, y: Any) -> "Classifier":
        """Train on the texts, records or table `X` and the targets `y`."""
        check_classification_targets(y)
        labels: list[Any]
        if type_of_target(y) == "multilabel-indicator":
            indicator_matrix = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
            task, classes = "multilabel", np.arange(indicator_matrix.shape[1])
            class_names = [str(name) for name in get_column_keys(y) or classes]
            labels = [[class_names[index] for index in np.flatnonzero(row)] for row in indicator_matrix]
        else:
            classes, class_indices = np.unique(column_or_1d(y, warn=True), return_inverse=True)
            task, class_names = "classification", [_normalize_label(value) for value in classes]
            # A one-element list prevents commas or brackets in a class name from being parsed as a list.
            labels = [[class_names[index]] for index in class_indices]

        model = train_model(X, labels, test=None, unlabelled=None, options=self._build_options(task))
        if task == "classification" and (missing_classes := sorted(set(class_names) - set(model.labels))):
            raise ValueError(
                f"the classes {missing_classes} were not learned: each class requires a row with a text, and a "
                "non-blank name that is unique after normalizing case and whitespace"
            )
        self.model_, self.classes_, self._names = model, classes, class_names
        return self

    def predict(self, X: Rows) -> NDArray[Any]:
        """Return the class of each row, or a binary indicator matrix for a multi-label model."""
        predictions = self._run_model("predict", X)
        if self.model_.task == "multilabel":
            return self._build_matrix([dict.fromkeys(labels, 1) for labels in predictions]).astype(int)
        class_indices = {name: index for index, name in enumerate(self._names)}
        classes: NDArray[Any] = self.classes_[[class_indices[label] for label in predictions]]
        return classes

    def predict_proba(self, X: Rows) -> NDArray[np.float64]:
        """Return a probability matrix with one row per input and one column per entry of `classes_`."""
        probabilities = self._build_matrix(self._run_model("predict_proba", X))
        if self.model_.task == "classification":
            # scikit-learn's metrics require each row to sum to 1 in double precision.
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def _build_options(self, task: str) -> dict[str, Any]:
        options = {name: value for name, value in self.get_params().items() if value is not None}
        options = {"task": task, **options.pop("options", {}), **options}
        if isinstance(self.class_weights, dict):
            options["class_weights"] = {
                _normalize_label(key): weight for key, weight in self.class_weights.items()
            }
        return options

    def _run_model(self, method_name: str, X: Rows) -> list[Any]:
        check_is_fitted(self)
        if isinstance(X, str | dict):
            raise TypeError(
                f"X must be a collection of rows, not a {type(X).__name__}; wrap a single row in a list"
            )
        predict_rows = getattr(self.model_, method_name)
        empty_text_prediction = predict_rows("")
        predictions = predict_rows(X, threads=self.threads)
        return [empty_text_prediction if prediction is None else prediction for prediction in predictions]

    def _build_matrix(self, rows: list[dict[str, float]]) -> NDArray[np.float64]:
        cells = [[row.get(name, 0) for name in self._names] for row in rows]
        return np.array(cells, dtype=float).reshape(len(rows), len(self._names))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.dict = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags


def _normalize_label(value: Any) -> str:
    """Normalize a class as the model does: strip surrounding whitespace, and format 1.0 as 1."""
    is_integral_float = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value) if is_integral_float else value).strip()
