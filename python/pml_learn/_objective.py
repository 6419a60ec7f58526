"""Losses of the user's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ._columns import Array
from ._errors import SettingError


@dataclass(frozen=True)
class Objective:
    """A loss for boosting, for a regression or for two classes, whose targets are 0 and 1.

    Each function is given some rows' targets and raw scores, from any thread. `derivatives` returns
    their gradients and hessians. `loss` returns their losses, which are needed to stop early.
    """

    derivatives: Callable[[Array, Array], Sequence[Any]]
    loss: Callable[[Array, Array], Any] | None = None
    start: Callable[[Array], float] | None = None
    """The raw score that every row starts from, given all targets. Without it, that is 0."""
    link: Literal["identity", "exp"] = "identity"
    """How a regressor turns a raw score into a prediction."""

    def __post_init__(self) -> None:
        if self.link not in ("identity", "exp"):
            raise SettingError(f"link is {self.link!r}, but must be identity or exp")


class Adapter:
    """What the native module calls, with the bytes of floats."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective

    def derivatives(self, targets: bytearray, scores: bytearray) -> Array:
        rows = np.frombuffer(targets)
        gradients, hessians = self.objective.derivatives(rows, np.frombuffer(scores))
        return np.concatenate([_for_each(rows, gradients), _for_each(rows, hessians)])

    def losses(self, targets: bytearray, scores: bytearray) -> Array:
        rows = np.frombuffer(targets)
        if self.objective.loss is None:
            # Only the learning curve shows it.
            return self.derivatives(targets, scores)[: len(rows)] ** 2
        return _for_each(rows, self.objective.loss(rows, np.frombuffer(scores)))

    def start(self, targets: bytearray, _: bytearray) -> Array:
        start = self.objective.start
        return np.array([start(np.frombuffer(targets)) if start else 0], np.float64)


def _for_each(rows: Array, values: Any) -> Array:
    array = np.asarray(values, np.float64)
    if array.shape != rows.shape:
        raise SettingError(f"the objective gave the shape {array.shape} for {len(rows)} rows")
    return array
