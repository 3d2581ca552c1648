"""Tests the compatibility of `termwise.Classifier` with scikit-learn."""

import pickle
from typing import Any

import numpy
import pandas
import pytest
from conftest import generate_rows
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

import termwise

TRAINING_FRAME = pandas.DataFrame(generate_rows("classes", 150))


def create_fast_classifier(**options: Any) -> termwise.Classifier:
    return termwise.Classifier(pretrained="none", search=False, **options)


def test_pipeline_supports_multiprocess_cross_validation() -> None:
    pipeline = make_pipeline(
        FunctionTransformer(lambda frame: frame["text"].str.upper()), create_fast_classifier()
    )
    assert cross_val_score(pipeline, TRAINING_FRAME, TRAINING_FRAME["label"], cv=3, n_jobs=2).min() > 0.9
    losses = cross_val_score(
        create_fast_classifier(),
        list(TRAINING_FRAME["text"]),
        list(TRAINING_FRAME["label"]),
        cv=3,
        scoring="neg_log_loss",
    )
    assert losses.min() > -0.5


def test_grid_search_sets_parameters() -> None:
    parameter_grid = {"ngrams": [1, (1, 2)], "options": [{"stop_words": "english"}]}
    search = GridSearchCV(create_fast_classifier(), parameter_grid, cv=2, error_score="raise").fit(
        TRAINING_FRAME["text"], TRAINING_FRAME["label"]
    )
    assert search.best_score_ > 0.9
    assert search.predict(["late parcel"]) == ["shipping"]


def test_clone_copies_parameters_and_is_unfitted() -> None:
    classifier = create_fast_classifier(class_weights={"billing": 2}).fit(
        TRAINING_FRAME["text"], TRAINING_FRAME["label"]
    )
    cloned_classifier = clone(classifier)
    assert is_classifier(cloned_classifier) and cloned_classifier.get_params() == classifier.get_params()
    with pytest.raises(NotFittedError):
        cloned_classifier.predict(["late parcel"])
    assert pickle.loads(pickle.dumps(classifier)).predict(["late parcel"]) == ["shipping"]


@pytest.mark.parametrize(
    "classes",
    [[10, 2, -1], [1.0, 2.0, 30.0], [True, False, False], ["a, b", "None", "[x|y]"], [" a", "n/a", "007"]],
)
def test_predictions_preserve_class_values_and_dtype(classes: list[Any]) -> None:
    y = (
        TRAINING_FRAME["label"]
        .map(dict(zip(["billing", "shipping", "technical"], classes, strict=True)))
        .to_numpy()
    )
    classifier = create_fast_classifier().fit(TRAINING_FRAME["text"], y)
    predictions = classifier.predict(TRAINING_FRAME["text"])
    assert predictions.dtype == y.dtype and list(predictions) == list(y)
    assert list(classifier.classes_) == sorted(set(classes))
    assert list(classifier.classes_[classifier.predict_proba(TRAINING_FRAME["text"]).argmax(axis=1)]) == list(
        y
    )


def test_classes_that_collide_after_normalization_are_rejected() -> None:
    with pytest.raises(ValueError, match="were not learned"):
        create_fast_classifier().fit(
            TRAINING_FRAME["text"], TRAINING_FRAME["label"].replace({"technical": "Billing"})
        )


def test_records_with_nulls_are_accepted() -> None:
    frame = pandas.DataFrame(generate_rows("records", 300))
    classifier = create_fast_classifier(field_columns=["seats"]).fit(
        frame.drop(columns="label"), frame["label"]
    )
    assert classifier.model_.columns == ["subject", "body", "seats"]
    assert classifier.score(frame, frame["label"]) > 0.95
    assert numpy.allclose(classifier.predict_proba([None, "late parcel"]).sum(axis=1), 1)


def test_indicator_matrix_trains_a_multilabel_model() -> None:
    frame = pandas.DataFrame(generate_rows("multilabel", 300))
    y = MultiLabelBinarizer().fit_transform(frame["label"])
    classifier = create_fast_classifier().fit(frame["text"], y)
    assert classifier.predict(["refund invoice crash error", "parcel courier"]).tolist() == [
        [1, 0, 1],
        [0, 1, 0],
    ]
    assert classifier.predict_proba(frame["text"]).shape == y.shape
