"""A fitted model, and what it says about rows."""

import html
import json
import os
import pathlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._cells import to_json
from ._columns import Array, is_from, to_numpy, to_table
from ._errors import DataError, SettingError
from ._source import Path, Reading, Source, files_of, rows_of, source_of


@dataclass
class Output:
    path: Path
    keep: list[str]
    spreadsheet: bool


@dataclass
class Truth:
    target: str | None
    weight: str | None
    drop_missing_target: bool
    by: str | None = None
    cost: str | None = None

    @property
    def options(self) -> str:
        return to_json(vars(self))


@dataclass(frozen=True)
class Report:
    """The page of `pml report`. A notebook shows it."""

    html: str

    def save(self, path: Path) -> None:
        pathlib.Path(path).expanduser().write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return "<pml_learn.Report; save it as an HTML file>"

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe sandbox title="Report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


class Model:
    """A whole pipeline, from raw columns to predictions. It never changes, so threads can share it.

    Its methods take rows as `train` does. Columns are found by name, and a matrix has them in the
    order of `columns`. A dictionary of single values is one row.
    """

    def __init__(self, native: _native.Model) -> None:
        self._native = native
        self._saved = native
        self._options: dict[str, Any] = {}
        self._columns = native.columns()
        labels = native.classes()
        self._classes = None if labels is None else to_numpy(labels)

    @property
    def columns(self) -> list[str]:
        """Those that it was trained on, without the target."""
        return list(self._columns)

    @property
    def classes(self) -> Array | None:
        """A classifier's labels, in the order of its probabilities."""
        return None if self._classes is None else self._classes.copy()

    @property
    def fingerprint(self) -> str:
        """A hash of the saved bytes, which is equal for equal models."""
        return self._native.fingerprint()

    def describe(self) -> dict[str, Any]:
        """What `pml inspect --json` says: the task, the columns' importance, the scores and more."""
        return json.loads(self._native.describe())

    def save(self, folder: Path) -> None:
        """Writes the folder that the command, Rust, C and PHP load."""
        self._native.save(os.path.expanduser(folder))

    def to_bytes(self) -> bytes:
        """The whole model in one buffer, for `from_bytes`."""
        return self._native.to_bytes()

    def export(self, path: Path, format: str = "onnx") -> None:
        """Writes the file of `pml export`, as "onnx" or "lightgbm". Warnings say how to use it."""
        pathlib.Path(path).expanduser().write_bytes(self._native.export(format))

    def with_options(
        self,
        *,
        interval: float | None = None,
        threshold: float | None = None,
        strict: bool | None = None,
        target: str | None = None,
        query: str | None = None,
        threads: int | None = None,
    ) -> "Model":
        """The same model, scoring as the flags of these names make `pml predict` and `pml eval`."""
        given = {
            "interval": interval,
            "threshold": threshold,
            "strict": strict,
            "target": target,
            "query": query,
            "threads": threads,
        }
        changed = {name: value for name, value in given.items() if value is not None}
        return _with_options(self._saved, self._options | changed)

    def predict(self, data: Any, *, reading: Reading = None) -> Array:
        """Each row's number, label or cluster. Embeddings and several targets have a column each."""
        scored = self._score(data, reading)
        if self._classes is not None:
            return self._classes[np.frombuffer(scored.classes(), np.int64)]
        if self._native.gives_a_number():
            return np.frombuffer(scored.values())
        columns = [
            own for own in scored.columns() if own.name.startswith(("prediction", "component"))
        ]
        arrays = [to_numpy(column) for column in columns]
        if columns[0].name == "prediction":
            return arrays[0]
        is_mixed = len({array.dtype for array in arrays}) > 1
        return np.stack(arrays, axis=1, dtype=object if is_mixed else None)

    def predict_proba(self, data: Any, *, reading: Reading = None) -> Array:
        """Each row's probability of each of the `classes`."""
        if self._classes is None:
            raise SettingError("only a classifier has probabilities; see also predict_table")
        return np.frombuffer(self._score(data, reading).values()).reshape(-1, len(self._classes))

    def predict_table(self, data: Any, *, reading: Reading = None) -> Any:
        """All columns of `pml predict`, such as `lower` and `upper` under an interval.

        A pandas, Polars or PyArrow table gets one of its kind back, and anything else a dictionary
        of arrays.
        """
        return to_table(self._score(data, reading).columns(), data)

    def explain(self, data: Any, *, top: int | None = None, reading: Reading = None) -> Any:
        """A table of each column's contribution to each row, or of each row's `top` reasons."""
        return to_table(_native.explain(self._native, self._source(data, reading), top), data)

    def predict_files(
        self,
        paths: Path | Sequence[Path],
        out: Path,
        *,
        keep: Sequence[str] = (),
        spreadsheet: bool = False,
        reading: Reading = None,
    ) -> None:
        """Writes the predictions for files of any size to a file, in the format of its name."""
        self._score_files(paths, reading, _output(out, keep, spreadsheet), False, None)

    def explain_files(
        self,
        paths: Path | Sequence[Path],
        out: Path,
        *,
        top: int | None = None,
        keep: Sequence[str] = (),
        spreadsheet: bool = False,
        reading: Reading = None,
    ) -> None:
        """Likewise for `explain`."""
        self._score_files(paths, reading, _output(out, keep, spreadsheet), True, top)

    def evaluate(
        self,
        data: Any,
        target: str | None = None,
        *,
        weight: str | None = None,
        by: str | None = None,
        cost: Mapping[str, float] | None = None,
        importance: bool = False,
        drop_missing_target: bool = False,
        reading: Reading = None,
    ) -> dict[str, Any]:
        """What `pml eval --json` gives for rows that have their target."""
        truth = Truth(target, weight, drop_missing_target, by, _cost(cost))
        source = self._source(data, reading)
        return json.loads(_native.evaluate(self._of_target(target), source, truth, importance))

    def drift(self, data: Any, *, reading: Reading = None) -> dict[str, Any]:
        """How the rows differ from those of training, as `pml drift --json` says it."""
        return json.loads(_native.drift(self._native, self._source(data, reading)))

    def report(
        self,
        data: Any,
        target: str | None = None,
        *,
        weight: str | None = None,
        cost: Mapping[str, float] | None = None,
        drop_missing_target: bool = False,
        reading: Reading = None,
    ) -> Report:
        """Scores, curves, effects and drift on these rows, as one page."""
        truth = Truth(target, weight, drop_missing_target, cost=_cost(cost))
        return Report(_native.report(self._of_target(target), self._source(data, reading), truth))

    def _of_target(self, target: str | None) -> _native.Model:
        is_one_of_several = target is not None and "targets" in self.describe()
        return self.with_options(target=target)._native if is_one_of_several else self._native

    def _names(self, width: int) -> list[str]:
        if width != len(self._columns):
            raise DataError(f"the matrix has {width} columns, and the model {len(self._columns)}")
        return self._columns

    def _source(self, data: Any, reading: Reading) -> Source:
        return source_of(data, reading, self._names)

    def _score(self, data: Any, reading: Reading) -> _native.Scored:
        rows = None if reading else self._as_rows(data)
        if rows is not None:
            return _native.predict_rows(self._native, rows)
        return _native.predict(self._native, self._source(data, reading))

    def _as_rows(self, data: Any) -> list[dict[Any, Any]] | None:
        """One row is scored sooner without a table around it."""
        if (
            type(data) is np.ndarray
            and data.ndim == 2
            and len(data) == 1
            and data.dtype.kind == "f"
        ):
            return [dict(zip(self._names(data.shape[1]), data[0].tolist(), strict=True))]
        if is_from(data, "pandas", "DataFrame") and len(data) == 1 and data.columns.is_unique:
            cells = data.to_numpy(object)[0].tolist()
            if all(type(cell) in (float, int, str, bool) for cell in cells):
                return [dict(zip(data.columns.tolist(), cells, strict=True))]
        return rows_of(data)

    def _score_files(
        self, paths: Any, reading: Reading, output: Output, explains: bool, top: int | None
    ) -> None:
        files = files_of(paths, reading)
        if files is None:
            raise SettingError("give the paths of files; rows in memory go to predict_table")
        _native.score_files(self._native, files, output, explains, top)

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[Any, ...]]:
        return _unpickle, (self._saved.to_bytes(), self._options)

    def __repr__(self) -> str:
        lines = (f"{heading:12}{fact}" for heading, fact in self._native.facts())
        return "\n".join("".join(filter(str.isprintable, line)) for line in lines)

    def _repr_html_(self) -> str:
        facts = self._native.facts()
        validation = self.describe()["validation"] or {}
        facts += [
            ("", f"{name} {own:.4g}") for name, own in validation.items() if type(own) is float
        ]
        row = '<tr><th style="text-align: left">{}</th><td style="text-align: left">{}</td></tr>'
        rows = "".join(row.format(heading, html.escape(fact)) for heading, fact in facts)
        return f"<table>{rows}</table>"


def _with_options(saved: _native.Model, options: dict[str, Any]) -> Model:
    model = Model(saved.with_options(to_json(options)))
    model._saved = saved
    model._options = options
    return model


def _unpickle(saved: bytes, options: dict[str, Any]) -> Model:
    return _with_options(_native.Model.from_bytes(saved), options)


def _output(path: Path, keep: Sequence[str], spreadsheet: bool) -> Output:
    return Output(
        os.path.expanduser(path), [keep] if isinstance(keep, str) else [*keep], spreadsheet
    )


def _cost(cost: Mapping[str, float] | None) -> str | None:
    return None if cost is None else ",".join(f"{name}={value}" for name, value in cost.items())


def load(folder: Path) -> Model:
    """Opens a model that was saved from any language."""
    return Model(_native.Model.load(os.path.expanduser(folder)))


def from_bytes(saved: bytes) -> Model:
    """Opens what `Model.to_bytes` gave."""
    return Model(_native.Model.from_bytes(bytes(saved)))


def compare(
    models: Mapping[str, Model],
    data: Any,
    target: str | None = None,
    *,
    weight: str | None = None,
    drop_missing_target: bool = False,
    reading: Reading = None,
) -> dict[str, Any]:
    """Scores `models` on the same rows, each against the first, as `pml compare --json` does."""
    natives = [(name, model._of_target(target)) for name, model in models.items()]
    source = source_of(data, reading)
    return json.loads(_native.compare(natives, source, Truth(target, weight, drop_missing_target)))
