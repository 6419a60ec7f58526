"""Arrays and frames as native columns, and back."""

import importlib.util
import sys
from typing import Any

import numpy as np

from ._errors import DataError
from ._native import Column

Array = np.ndarray[Any, Any]
NUMBER_TYPES = {"f": "Float", "i": "Int", "u": "UInt"}
TIME_UNITS = {"s": "Second", "ms": "Millisecond", "us": "Microsecond", "ns": "Nanosecond"}


def is_from(data: object, module: str, name: str) -> bool:
    """`isinstance` for a class of a library that need not be installed."""
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def is_sparse(data: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def _bytes(array: Array, dtype: Any = None) -> Array:
    """It copies only an array that is strided, misaligned or of another type or byte order."""
    native = np.dtype(dtype or array.dtype).newbyteorder("=")
    flags = array.flags
    if array.dtype != native or not (flags.c_contiguous and flags.aligned):
        array = np.array(array, native, order="C")
    return array.reshape(-1).view(np.uint8)


def _bits(flags: Array) -> Array:
    return np.packbits(flags, bitorder="little")


def of_vector(name: str, array: Array) -> Column:
    missing = np.ma.getmaskarray(array) if is_from(array, "numpy.ma", "MaskedArray") else None
    kind = array.dtype.kind
    if kind not in "fiubMm":
        return Column.of_objects(name, array.tolist())
    array = np.asarray(array)
    if kind == "b":
        data_type, cells = "Boolean", _bits(array)
    elif kind in NUMBER_TYPES:
        size = min(array.itemsize, 8)
        data_type, cells = f"{NUMBER_TYPES[kind]}{8 * size}", _bytes(array, f"{kind}{size}")
    else:
        missing = np.isnat(array) if missing is None else missing | np.isnat(array)
        data_type, cells = _times(array)
    validity = _bits(~missing) if missing is not None and missing.any() else None
    return Column.of_buffer(name, data_type, len(array), cells, validity)


def _times(array: Array) -> tuple[str, Array]:
    kind = array.dtype.kind
    unit = np.datetime_data(array.dtype)[0]
    if kind == "M" and unit in ("Y", "M", "W", "D"):
        return "Date32", _bytes(array.astype("M8[D]").astype(np.int32))
    unit = unit if unit in TIME_UNITS else "us"
    name = (
        f"Timestamp({TIME_UNITS[unit]}, None)" if kind == "M" else f"Duration({TIME_UNITS[unit]})"
    )
    return name, _bytes(array, f"{kind}8[{unit}]")


def of_matrix(names: list[str], matrix: Any) -> list[Column]:
    rows = matrix.shape[0]
    if is_sparse(matrix):
        matrix = matrix.tocsc()
        indices, cells = _bytes(matrix.indices, np.uint32), _bytes(matrix.data, np.float64)
        return Column.of_sparse(names, rows, matrix.indptr.tolist(), indices, cells)
    is_float = matrix.dtype in (np.float32, np.float64)
    if is_float and type(matrix) is np.ndarray and matrix.flags.c_contiguous:
        return Column.of_matrix(names, rows, matrix.itemsize, _bytes(matrix))
    return [of_vector(name, matrix[:, at]) for at, name in enumerate(names)]


def of_series(name: str, series: Any) -> Column:
    """A pandas series. Arrow takes the types that NumPy lacks, if PyArrow is installed."""
    dtype = series.dtype
    is_plain = isinstance(dtype, np.dtype) or is_from(dtype, "pandas", "SparseDtype")
    if not is_plain and importlib.util.find_spec("pyarrow"):
        import pyarrow

        try:
            table = pyarrow.table([pyarrow.array(series.array, from_pandas=True)], [name])
            return Column.of_stream(table.__arrow_c_stream__())[0]
        except pyarrow.ArrowException:
            # Such as a categorical whose levels mix numbers and text.
            pass
    try:
        return of_vector(name, series.to_numpy() if is_plain else series.to_numpy(object))
    except TypeError:
        return Column.unsupported(name, len(series))


def of_pandas(frame: Any) -> list[Column]:
    return [of_series(str(name), series) for name, series in frame.items()]


def of_values(name: str, values: Any) -> Column:
    """One column, from anything that holds one."""
    if is_from(values, "pandas", "Series"):
        return of_series(name, values)
    if isinstance(values, list | tuple):
        return Column.of_objects(name, list(values))
    if is_from(values, "polars", "Series"):
        return Column.of_stream(values.to_frame(name).__arrow_c_stream__())[0]
    array = np.asanyarray(values)
    if array.ndim != 1:
        raise DataError(f"{name} must have one value for each row, not the shape {array.shape}")
    return of_vector(name, array)


def to_numpy(column: Column) -> Array:
    dtype, cells = column.export()
    return np.array(cells, dtype) if isinstance(cells, list) else np.frombuffer(cells, dtype)


def to_table(columns: list[Column], like: object, has_same_rows: bool = True) -> Any:
    """A frame of the library that `like` is from, or else a dictionary of arrays."""
    arrays = {column.name: to_numpy(column) for column in columns}
    if is_from(like, "pandas", "DataFrame"):
        index: Any = getattr(like, "index") if has_same_rows else None  # noqa: B009
        if index is not None and len(index) > 0:
            # Explanations of many classes have a row for each class.
            index = index.repeat(len(columns[0]) // len(index))
        return sys.modules["pandas"].DataFrame(arrays, index)
    lists = {name: own.tolist() if own.dtype == object else own for name, own in arrays.items()}
    if is_from(like, "polars", "DataFrame") or is_from(like, "polars", "LazyFrame"):
        return sys.modules["polars"].DataFrame(lists)
    if is_from(like, "pyarrow", "Table") or is_from(like, "pyarrow", "RecordBatch"):
        return sys.modules["pyarrow"].table(lists)
    return arrays
