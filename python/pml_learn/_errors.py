"""The package's exceptions and warnings."""

import sys
import warnings
from types import FrameType


class Error(Exception):
    """What went wrong, and where. Lines and rows are counted from 1, as in the message."""

    file: str | None = None
    line: int | None = None
    row: int | None = None
    column: str | None = None


class DataError(Error, ValueError):
    """A table is malformed, or cannot be used as asked."""


class SettingError(Error, ValueError):
    """A setting is unknown, out of range, or in conflict with another."""


class ModelError(Error, ValueError):
    """A saved model is damaged, or of a version that this package does not know."""


class FileError(Error, OSError):
    """The operating system refused a read or a write."""


class LimitError(Error):
    """A stated limit was passed, or memory could not be had."""


class Warning(UserWarning):
    """Something that was tolerated or guessed, such as an unseen category."""


BY_KIND: dict[str, type[Error]] = {
    "Io": FileError,
    "Parse": DataError,
    "Shape": DataError,
    "Data": DataError,
    "Setting": SettingError,
    "Model": ModelError,
    "Limit": LimitError,
}

for public in (Error, Warning, *BY_KIND.values()):
    public.__module__ = "pml_learn"


def exception(
    kind: str, message: str, file: str | None, line: int | None, row: int | None, column: str | None
) -> Error:
    error = BY_KIND.get(kind, Error)(message)
    error.file = file
    error.line = line
    error.row = row
    error.column = column
    return error


def warn(message: str) -> None:
    """Warns at the line of the user's that called the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(message, Warning, stacklevel=level)
