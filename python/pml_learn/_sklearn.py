"""The scikit-learn estimators."""

import json
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from . import _columns, _native
from ._columns import Array
from ._errors import SettingError, warn
from ._model import Model, Truth
from ._source import columns_of, default_names
from ._train import train

MATRIX_CHECKS: dict[str, Any] = {"accept_sparse": True, "dtype": None, "ensure_all_finite": False}


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__")


def _frame_names(X: Any) -> Any:
    return X.column_names if _columns.is_from(X, "pyarrow", "Table") else X.columns


class Estimator(BaseEstimator):
    """Takes the settings of `train` as its parameters. Once fitted, `model_` is the `Model`."""

    model_: Model

    def __init__(self, **settings: Any) -> None:
        self.set_params(**settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name == name.strip("_")}

    def set_params(self, **settings: Any) -> Self:
        self.__dict__.update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    @property
    def feature_importances_(self) -> Array:
        """For trees, each column's share of the gain."""
        check_is_fitted(self)
        gains = {own["name"]: own.get("gain") for own in self.model_.describe()["columns"]}
        if None in gains.values():
            raise AttributeError("only trees have feature_importances_")
        shares = np.array([gains.get(name, 0.0) for name in self._names])
        return shares / (shares.sum() or 1.0)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **fixed: Any) -> Self:
        X = self._checked(X, reset=True)
        check_consistent_length(X, y, sample_weight)
        if _is_frame(X):
            self._names = [str(name) for name in _frame_names(X)]
        else:
            self._names = default_names(self.n_features_in_)
        if getattr(y, "name", None) in self._names:
            y = y.rename(None)
        settings: dict[str, Any] = {"progress": False} | self.get_params()
        if sample_weight is not None:
            settings["weight"] = np.asarray(sample_weight, np.float64)
            if not np.any(settings["weight"]):
                raise ValueError("every weight is zero")
        settings.update({name: value for name, value in fixed.items() if value is not None})
        model = train(X, y, **settings)
        self.model_ = model.with_options(threads=settings.get("threads"))
        return self

    def _checked(self, X: Any, reset: bool) -> Any:
        if _is_frame(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        least_rows = 2 if reset else 1
        return validate_data(self, X, reset=reset, ensure_min_samples=least_rows, **MATRIX_CHECKS)

    def _columns(self, X: Any) -> list[_native.Column]:
        check_is_fitted(self)
        columns = columns_of(self._checked(X, reset=False))
        # scikit-learn has compared the names, and binds by position.
        return [column.renamed(name) for column, name in zip(columns, self._names, strict=True)]

    def _score(self, X: Any) -> _native.Scored:
        columns = self._columns(X)
        return _native.predict(self.model_._native, columns)

    def _target(self, y: Any, dtype: Any, may_be_several: bool = False) -> Any:
        """A checked array. A pandas series keeps its name, which the saved model gets."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        array = check_array(y, ensure_2d=False, dtype=dtype, input_name="y", ensure_min_samples=0)
        if not (may_be_several and array.ndim == 2):
            array = column_or_1d(array, warn=True)
        return type(y)(array, name=y.name) if _columns.is_from(y, "pandas", "Series") else array


class Classifier(ClassifierMixin, Estimator):
    """Predicts classes. Its parameters are the settings of `train`, and `model_` is the `Model`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, valid: Any = None) -> Self:
        """`valid` is a pair of further X and y to stop early on."""
        y = self._target(y, dtype=None)
        check_classification_targets(y)
        self._fit(X, y, sample_weight, valid=valid, task="classification")
        self.classes_ = np.unique(y)
        indices = self.model_._native.class_indices(_columns.of_values("y", self.classes_))
        if len(set(indices)) < len(indices):
            raise ValueError("some labels differ only in their spaces or Unicode form; unify them")
        self._class_indices = np.array(indices)
        return self

    def predict(self, X: Any) -> Array:
        chosen = np.frombuffer(self._score(X).classes(), np.int64)
        return self.classes_[np.argsort(self._class_indices)[chosen]]

    def predict_proba(self, X: Any) -> Array:
        values = np.frombuffer(self._score(X).values())
        return values.reshape(-1, len(self.classes_))[:, self._class_indices]


class Regressor(RegressorMixin, Estimator):
    """Predicts numbers. Its parameters are the settings of `train`, and `model_` is the `Model`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, valid: Any = None) -> Self:
        """`valid` is a pair of further X and y to stop early on."""
        y = self._target(y, np.float64, may_be_several=True)
        self._row_shape = y.shape[1:]
        return self._fit(X, y, sample_weight, valid=valid, task="regression")

    def predict(self, X: Any) -> Array:
        return np.frombuffer(self._score(X).values()).reshape(-1, *self._row_shape)


class Ranker(Estimator):
    """Orders the rows of each query. Its parameters are the settings of `train`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        qid: Any = None,
        group: Any = None,
        valid: Any = None,
    ) -> Self:
        """Learns the grades `y`. `qid` is each row's query, or `group` the sizes of the queries in
        the order of the rows. `valid` is further X, y and qid to stop early on.
        """
        y = self._target(y, np.float64)
        if qid is not None and group is not None:
            raise SettingError("give only one of qid and group")
        if group is not None:
            qid = np.repeat(np.arange(len(group)), group)
        elif qid is None and "query" not in self.get_params():
            qid = _one_query(y)
        return self._fit(X, y, sample_weight, valid=valid, task="ranking", query=qid)

    def predict(self, X: Any) -> Array:
        return np.frombuffer(self._score(X).values())

    def score(self, X: Any, y: Any, qid: Any = None) -> float:
        """The mean NDCG of the queries `qid`."""
        columns = self._columns(X)
        names = self.model_.describe()
        columns.append(_columns.of_values(names["target"], self._target(y, np.float64)))
        if all(column.name != names["query"] for column in columns):
            columns.append(
                _columns.of_values(names["query"], _one_query(y) if qid is None else qid)
            )
        scores = _native.evaluate(self.model_._native, columns, Truth(None, None, False), False)
        return float(json.loads(scores)["ndcg"])


def _one_query(y: Any) -> Array:
    warn("no queries were given, so all rows are ranked as one")
    return np.zeros(len(np.asarray(y)), np.int64)


for public in (Classifier, Regressor, Ranker):
    public.__module__ = "pml_learn"
