"""Single values as the built-in types that the native module reads."""

import datetime
import decimal
import json
import os
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np


def plain(cell: Any) -> Any:
    """None, a bool, an int, a float or a str, or else the cell itself."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and (cell is pandas.NA or cell is pandas.NaT):
        return None
    if isinstance(cell, np.datetime64):
        return None if np.isnat(cell) else str(cell)
    if isinstance(cell, np.timedelta64):
        return float(cell / np.timedelta64(1, "s"))
    if isinstance(cell, np.floating | decimal.Decimal):
        return float(cell)
    if isinstance(cell, np.integer | np.bool_):
        return cell.item()
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    if isinstance(cell, bytes):
        return cell.decode()
    return cell


def to_json(settings: Mapping[str, Any]) -> str:
    """The settings that are not None."""
    return json.dumps({name: _json(own) for name, own in settings.items() if own is not None})


def _json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(plain(key)): _json(own) for key, own in value.items()}
    if isinstance(value, list | tuple | range) or np.ndim(value) > 0:
        return [_json(own) for own in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else plain(value)
