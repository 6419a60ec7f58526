"""Tables without a model."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import _native
from ._errors import SettingError
from ._source import Path, Reading, files_of, source_of


def inspect(data: Any, *, reading: Reading = None) -> dict[str, Any]:
    """What `pml inspect --json` says of a table's columns, or of a safetensors file's tensors."""
    return json.loads(_native.inspect(source_of(data, reading)))


@dataclass
class Split:
    train: Path
    test: Path
    test_share: float
    stratify: str | None
    by_time: str | None
    by_group: str | None
    seed: int
    spreadsheet: bool


def split(
    paths: Path | Sequence[Path],
    train: Path,
    test: Path,
    *,
    test_share: float = 0.2,
    stratify: str | None = None,
    by_time: str | None = None,
    by_group: str | None = None,
    seed: int = 0,
    spreadsheet: bool = False,
    reading: Reading = None,
) -> tuple[int, int]:
    """Divides files of any size into two, as `pml split` does, and returns the rows of each."""
    files = files_of(paths, reading)
    if files is None:
        raise SettingError("split takes the paths of files")
    if [stratify, by_time, by_group].count(None) < 2:
        raise SettingError("give only one of stratify, by_time and by_group")
    train, test = os.path.expanduser(train), os.path.expanduser(test)
    how = Split(train, test, test_share, stratify, by_time, by_group, seed, spreadsheet)
    return _native.split(files, how)
