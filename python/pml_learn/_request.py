"""The arguments of a training, as the native module takes them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _columns, _native
from ._cells import to_json
from ._errors import SettingError
from ._model import Model
from ._objective import Adapter, Objective
from ._progress import Observer
from ._source import Files, Reading, Source, source_of

# The settings that name columns which are no features.
ONE_COLUMN = ("weight", "query", "valid_by_group")
COLUMN_LISTS = ("drop", "margin")


@dataclass
class Request:
    targets: list[str]
    settings: str
    valid: Source | None
    start: _native.Model | None
    objective: tuple[Adapter, bool] | None
    threads: int | None
    observer: Observer


def prepare(
    data: Any, target: Any, reading: Reading, observer: Observer, given: dict[str, Any]
) -> tuple[Source, Request]:
    """The rows, with any values that were given beside them as further columns."""
    settings = {name: value for name, value in given.items() if value is not None}
    valid = settings.pop("valid", None)
    start: Model | None = settings.pop("start", None)
    threads = settings.pop("threads", None)
    objective = _objective(settings, has_valid=valid is not None)

    source = source_of(data, reading)
    targets = _targets(source, target)
    for name in ONE_COLUMN:
        if name in settings:
            settings[name] = _column(source, name, settings[name])
    for name in (*COLUMN_LISTS, "pca"):
        if name in settings:
            columns = settings[name]
            settings[name] = [str(own) for own in ([columns] if _is_name(columns) else columns)]
    if start is None and (roles := _category_roles(data, targets, settings)):
        settings["role"] = roles | {str(key): own for key, own in settings.get("role", {}).items()}

    validation = None if valid is None else _validation(valid, reading, targets, settings)
    native = None if start is None else start._native
    request = Request(targets, to_json(settings), validation, native, objective, threads, observer)
    return source, request


def _objective(settings: dict[str, Any], has_valid: bool) -> tuple[Adapter, bool] | None:
    if isinstance(settings.get("objective", ""), str):
        return None
    own = settings.pop("objective")
    objective = own if isinstance(own, Objective) else Objective(own)
    if objective.loss is None and (has_valid or settings.get("preset") != "plain"):
        raise SettingError(
            "stopping early needs the loss itself; give Objective(derivatives, loss), "
            'or preset="plain" without valid'
        )
    return Adapter(objective), objective.link == "exp"


def _is_name(value: object) -> bool:
    return isinstance(value, str | int | np.integer | tuple)


def _column(source: Source, setting: str, value: Any) -> str:
    """The name of the column that `value` names, or of one that is added to hold it."""
    if _is_name(value):
        return str(value)
    if isinstance(source, Files):
        raise SettingError(f"with files, {setting} must be the name of a column")
    taken = {column.name.lower() for column in source}
    own_name = getattr(value, "name", None)
    name = own_name if isinstance(own_name, str) and own_name else setting
    if setting == "target" and any(column.name == own_name for column in source):
        raise SettingError(f"the table holds the target {name!r} too; give that name as target")
    while name.lower() in taken:
        name += "_"
    source.append(_columns.of_values(name, value))
    return name


def _targets(source: Source, target: Any) -> list[str]:
    if target is None:
        return []
    if isinstance(target, list) and _are_names(source, target):
        return [str(name) for name in target]
    if _columns.is_from(target, "pandas", "DataFrame"):
        return [_column(source, "target", series) for _, series in target.items()]
    if isinstance(target, np.ndarray) and target.ndim == 2:
        return [_column(source, f"target_{at + 1}", own) for at, own in enumerate(target.T)]
    return [_column(source, "target", target)]


def _are_names(source: Source, items: list[Any]) -> bool:
    if isinstance(source, Files) or not source or len(items) != len(source[0]):
        return all(map(_is_name, items))
    return {str(item) for item in items} <= {column.name for column in source}


def _category_roles(data: Any, targets: list[str], settings: dict[str, Any]) -> dict[str, str]:
    """Unordered categoricals of numbers would otherwise pass for amounts."""
    if not _columns.is_from(data, "pandas", "DataFrame"):
        return {}
    others = {*targets, *(settings.get(name) for name in ONE_COLUMN)}
    others.update(own for name in COLUMN_LISTS for own in settings.get(name, []))
    return {
        str(name): "category"
        for name, dtype in data.dtypes.items()
        if _columns.is_from(dtype, "pandas", "CategoricalDtype")
        and not dtype.ordered
        and dtype.categories.dtype.kind in "iuf"
        and str(name) not in others
    }


def _validation(
    valid: Any, reading: Reading, targets: list[str], settings: dict[str, Any]
) -> Source:
    """A table like the training one, or a tuple of features, targets and perhaps queries."""
    if not isinstance(valid, tuple):
        return source_of(valid, reading)
    source = source_of(valid[0])
    if isinstance(source, Files) or len(valid) != 2 + ("query" in settings):
        raise SettingError("valid must be a table, (X, y), or for ranking (X, y, queries)")
    values = [valid[1]] if np.ndim(valid[1]) == 1 else list(np.asarray(valid[1]).T)
    source.extend(_columns.of_values(*own) for own in zip(targets, values, strict=True))
    if "query" in settings:
        source.append(_columns.of_values(settings["query"], valid[2]))
    if "weight" in settings and all(column.name != settings["weight"] for column in source):
        source.append(_columns.of_vector(settings["weight"], np.ones(len(source[0]))))
    return source
