"""Training, cross-validation and tuning."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _native
from ._cells import to_json
from ._columns import to_table
from ._errors import SettingError
from ._model import Model
from ._progress import Callback, Observer
from ._request import prepare
from ._source import Path, Reading


def train(
    data: Any,
    target: Any = None,
    *,
    reading: Reading = None,
    progress: bool | None = None,
    callback: Callback | None = None,
    **settings: Any,
) -> Model:
    """Learns to predict `target`: a column's name, a list of names, or the values themselves.

    `data` is a frame, a matrix, or the paths of files, whose options are in `reading`. `settings`
    are those of `pml train`, with `valid`, `start` and `threads`. `callback` gets the `Progress` of
    each round, and cancels by raising.
    """
    with Observer(progress, callback) as observer:
        return Model(_native.train(*prepare(data, target, reading, observer, settings)))


@dataclass(frozen=True)
class CrossValidation:
    """What `cross_validate` found."""

    scores: dict[str, Any]
    """Those of each of the `folds`, and each score's `mean` and `std`."""
    predictions: Any
    """A table of the out-of-fold predictions, each with its row and fold counted from 1."""


def cross_validate(
    data: Any,
    target: Any,
    folds: int = 5,
    *,
    reading: Reading = None,
    progress: bool | None = None,
    callback: Callback | None = None,
    **settings: Any,
) -> CrossValidation:
    """Scores the whole training of `train` on rows that it did not see."""
    with Observer(progress, callback) as observer:
        source, request = prepare(data, target, reading, observer, settings)
        scores, columns = _native.cross_validate(source, request, folds)
    return CrossValidation(json.loads(scores), to_table(columns, data, has_same_rows=False))


@dataclass(frozen=True)
class Tuned:
    """What `tune` found."""

    model: Model
    settings: dict[str, Any]
    """`train` makes the same model from them."""
    trials: list[dict[str, Any]]


def tune(
    data: Any,
    target: Any,
    *,
    trials: int | None = None,
    space: Mapping[str, Any] | None = None,
    log: Path | None = None,
    reading: Reading = None,
    progress: bool | None = None,
    callback: Callback | None = None,
    **settings: Any,
) -> Tuned:
    """Searches for settings, as `pml tune` does. A second call goes on from the file `log`."""
    with Observer(progress, callback) as observer:
        source, request = prepare(data, target, reading, observer, settings)
        if len(request.targets) != 1 or request.start or request.objective:
            raise SettingError("tuning takes one target, and no start or objective of your own")
        varied = None if space is None else to_json(space)
        model, best = _native.tune(source, request, trials, varied, log)
    return Tuned(Model(model), json.loads(best), observer.trials)
