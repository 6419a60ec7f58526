"""Whatever a user gives as rows, as files or as native columns."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _columns
from ._cells import to_json
from ._errors import DataError, SettingError
from ._native import Column

Path = str | os.PathLike[str]
Reading = Mapping[str, Any] | None


@dataclass
class Files:
    paths: list[Path]
    reading: str


Source = Files | list[Column]


def default_names(width: int) -> list[str]:
    return [f"column_{at + 1}" for at in range(width)]


def files_of(data: Any, reading: Reading) -> Files | None:
    paths = list(data) if isinstance(data, list | tuple) else [data]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        return Files([os.path.expanduser(path) for path in paths], to_json(reading or {}))
    if reading:
        raise SettingError("reading is for files, and these rows are in memory")
    return None


def rows_of(data: Any) -> list[dict[Any, Any]] | None:
    """The rows, if `data` is a dictionary of single values or a list of them."""
    # One of SciPy's formats is a dictionary.
    if isinstance(data, dict) and not _columns.is_sparse(data):
        return None if all(map(_is_column, data.values())) else [data]
    if isinstance(data, list) and data and all(isinstance(row, dict) for row in data):
        return data
    return None


def _is_column(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def source_of(
    data: Any, reading: Reading = None, names: Callable[[int], list[str]] = default_names
) -> Source:
    """`names` gives those of a matrix with so many columns."""
    return files_of(data, reading) or columns_of(data, names)


def columns_of(data: Any, names: Callable[[int], list[str]] = default_names) -> list[Column]:
    if _columns.is_from(data, "pandas", "DataFrame"):
        return _columns.of_pandas(data)
    if _columns.is_from(data, "polars", "LazyFrame"):
        data = data.collect()
    if _columns.is_from(data, "pandas", "Series"):
        raise DataError("a Series is no table; give a DataFrame, or for one row series.to_dict()")
    if hasattr(data, "__arrow_c_stream__"):
        return _without_index(Column.of_stream(data.__arrow_c_stream__()), data)
    if (rows := rows_of(data)) is not None:
        keys = dict.fromkeys(key for row in rows for key in row)
        data = {key: [row.get(key) for row in rows] for key in keys}
    if isinstance(data, Mapping) and not _columns.is_sparse(data):
        return [_columns.of_values(str(name), values) for name, values in data.items()]
    matrix = _matrix(data)
    if matrix.dtype.names and matrix.ndim == 1:
        return [_columns.of_values(name, matrix[name]) for name in matrix.dtype.names]
    if matrix.ndim != 2:
        raise DataError(
            f"expected a table, a matrix or a path, not {type(data).__name__} of shape "
            f"{matrix.shape}; one row of a matrix is row.reshape(1, -1)"
        )
    return _columns.of_matrix(names(matrix.shape[1]), matrix)


def _matrix(data: Any) -> Any:
    if _columns.is_sparse(data) or _columns.is_from(data, "numpy.ma", "MaskedArray"):
        return data
    return np.asarray(data, object if isinstance(data, list | tuple) else None)


def _without_index(columns: list[Column], data: Any) -> list[Column]:
    """An Arrow table that came from pandas has the index as columns."""
    metadata = getattr(getattr(data, "schema", None), "pandas_metadata", None) or {}
    return [column for column in columns if column.name not in metadata.get("index_columns", [])]
