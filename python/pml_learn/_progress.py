"""Following a training: a progress bar, and the user's callback."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.1
BAR_WIDTH = 20


@dataclass(frozen=True)
class Progress:
    """How far a training has come."""

    stage: str
    done: int
    """The rounds or epochs that are finished."""
    total: int
    """The most that this stage can take."""
    score: float | None
    """The latest validation score."""


Callback = Callable[[Progress], object]


class Observer:
    """Receives the events of one job. Leaving it clears the bar."""

    def __init__(self, shows_bar: bool | None = False, callback: Callback | None = None) -> None:
        if shows_bar is None:
            is_terminal = sys.stderr is not None and sys.stderr.isatty()
            shows_bar = is_terminal or "ipykernel" in sys.modules
            self.next_draw = time.monotonic() + QUIET_SECONDS
        else:
            self.next_draw = time.monotonic()
        self.shows_bar = shows_bar
        self.callback = callback
        self.drawn_width = 0
        self.trials: list[dict[str, Any]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.drawn_width:
            print("\r" + " " * self.drawn_width, end="\r", file=sys.stderr, flush=True)

    def progress(self, stage: str, done: int, total: int, score: float | None) -> None:
        if self.callback is not None:
            self.callback(Progress(stage, done, total, score))
        if not self.shows_bar or time.monotonic() < self.next_draw:
            return
        self.next_draw = time.monotonic() + REDRAW_SECONDS
        filled = BAR_WIDTH * min(done, total) // max(total, 1)
        stage = "".join(filter(str.isprintable, stage))[:32]
        line = f"{stage} [{'#' * filled:{BAR_WIDTH}}] {done}/{total}"
        line += "" if score is None else f" {score:.5g}"
        print("\r" + line.ljust(self.drawn_width), end="", file=sys.stderr, flush=True)
        self.drawn_width = len(line)

    def trial(self, text: str) -> None:
        self.trials.append(json.loads(text))
