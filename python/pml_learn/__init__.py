"""Machine learning on tables, with models that Rust, C and PHP services load.

>>> import pml_learn as pml
>>> model = pml.train("data/penguins.csv", target="species")
>>> model.save("penguins-model")
"""

import importlib
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import DataError, Error, FileError, LimitError, ModelError, SettingError, Warning
from ._import import import_model
from ._model import Model, Report, compare, from_bytes, load
from ._objective import Objective
from ._progress import Progress
from ._tables import inspect, split
from ._train import CrossValidation, Tuned, cross_validate, train, tune

if TYPE_CHECKING:
    from ._sklearn import Classifier as Classifier
    from ._sklearn import Ranker as Ranker
    from ._sklearn import Regressor as Regressor

__version__: str = _native.VERSION
__all__ = [
    "CrossValidation",
    "DataError",
    "Error",
    "FileError",
    "LimitError",
    "Model",
    "ModelError",
    "Objective",
    "Progress",
    "Report",
    "SettingError",
    "Tuned",
    "Warning",
    "compare",
    "cross_validate",
    "from_bytes",
    "import_model",
    "inspect",
    "load",
    "set_threads",
    "split",
    "train",
    "tune",
]


def set_threads(count: int) -> None:
    """Sets the number of threads for the process, in place of one for each CPU."""
    _native.set_threads(count)


def __getattr__(name: str) -> Any:
    # Only the estimators need scikit-learn.
    if name in ("Classifier", "Ranker", "Regressor"):
        return getattr(importlib.import_module("._sklearn", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
