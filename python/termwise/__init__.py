"""Explainable text classification, with the same models as the `termwise` server and CLI.

>>> model = termwise.train("tickets.csv")  # or termwise.train(texts, labels)
>>> model.predict(["Where is my parcel?"])
['shipping']
"""

from importlib.metadata import version
from typing import TYPE_CHECKING

from ._explanation import Explanation, Explanations
from ._model import Model, load, train
from ._reports import DataWarning
from ._spark import spark_udf

__all__ = ["DataWarning", "Explanation", "Explanations", "Model", "load", "spark_udf", "train"]
__version__ = version("termwise")

if TYPE_CHECKING:
    from ._classifier import Classifier as Classifier
else:

    def __getattr__(name: str) -> object:
        # The import is deferred, because scikit-learn is optional and takes a second to import.
        if name == "Classifier":
            from ._classifier import Classifier

            return Classifier
        raise AttributeError(f"module 'termwise' has no attribute {name!r}")
