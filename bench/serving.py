"""Time serving the `dense` model beside LightGBM, on two threads, and print ratios. Then time the
models that three tables get with no settings.

usage: serving.py PML DATA_DIR

Loading and one row use each side's own model, trained at the matched settings. The batch and SHAP
use LightGBM's model on both sides. LightGBM's single row goes through its fast C call, and the cost
of calling a C function from Python is measured and taken off.
"""

import ctypes
import os
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from compare import MATCHED, Figures, in_turn, run
from peers import estimator

SINGLE_ROWS = 2000
EXPLAINED_ROWS = 5000
FLOAT64 = 1
# With zstd, it shares the build of Parquet that the command uses.
BENCH = "cargo bench -q -p pml-learn --features zstd --bench serving --"


def best_seconds(repeats: int, work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def single_row_seconds(booster: lightgbm.Booster, rows: np.ndarray) -> float:
    library, config = lightgbm.basic._LIB, ctypes.c_void_p()
    library.LGBM_BoosterPredictForMatSingleRowFastInit(
        booster._handle, 0, 0, -1, FLOAT64, rows.shape[1], b"num_threads=1", ctypes.byref(config)
    )
    count, result = ctypes.c_int64(), ctypes.c_double()
    outputs = ctypes.byref(count), ctypes.byref(result)
    calls = [(config, ctypes.c_void_p(row.ctypes.data), *outputs) for row in rows]

    def timed(function: Callable[..., int]) -> float:
        return best_seconds(10, lambda: [function(*call) for call in calls]) / len(calls)

    seconds = timed(library.LGBM_BoosterPredictForMatSingleRowFast)
    if not np.isclose(result.value, np.asarray(booster.predict(rows[-1:]))[0]):
        sys.exit("LightGBM's single-row call gave another answer than its batch")
    return seconds - timed(library.LGBM_GetLastError)


def theirs(file: Path, rows: np.ndarray) -> Figures:
    booster, few = lightgbm.Booster(model_file=file), rows[:EXPLAINED_ROWS]
    library, handle, rounds = lightgbm.basic._LIB, ctypes.c_void_p(), ctypes.c_int()
    count, result = ctypes.c_int64(), ctypes.c_double()
    handles = []

    def load_and_score() -> None:
        """Through the C interface, so that the Python wrapper's own parsing is not counted."""
        library.LGBM_BoosterCreateFromModelfile(bytes(file), *map(ctypes.byref, (rounds, handle)))
        row = ctypes.c_void_p(rows.ctypes.data), FLOAT64, rows.shape[1], 1
        outputs = ctypes.byref(count), ctypes.byref(result)
        library.LGBM_BoosterPredictForMatSingleRow(handle, *row, 0, 0, -1, b"", *outputs)
        handles.append(ctypes.c_void_p(handle.value))

    load = best_seconds(30, load_and_score)
    for loaded in handles:
        library.LGBM_BoosterFree(loaded)
    return {
        "load_seconds": load,
        "row_seconds": single_row_seconds(booster, rows[:SINGLE_ROWS]),
        "batch_seconds": best_seconds(1, lambda: booster.predict(rows, num_threads=2)),
        "shap_seconds": best_seconds(
            1, lambda: booster.predict(few, pred_contrib=True, num_threads=2)
        ),
    }


def no_settings(pml: Path, data: Path, name: str) -> None:
    train, test = (data.resolve() / f"{name}.{part}.csv" for part in ("train", "test"))
    with tempfile.TemporaryDirectory() as model:
        trees = run(pml, "train", train, "--target", "y", "--out", model, "--json")["trees"]
        found = run(*BENCH.split(), model, test, SINGLE_ROWS)
    print(
        f"{name} with no settings: {trees} trees, load {found['load_seconds'] * 1e3:.1f} ms, "
        f"one row {found['row_seconds'] * 1e6:.1f} us, "
        f"SHAP {found['shap_seconds'] / SINGLE_ROWS * 1e3:.2f} ms a row"
    )


def main(pml: Path, data: Path) -> None:
    os.environ["PML_THREADS"] = "2"
    train, test = (data / f"dense.{part}.csv" for part in ("train", "test"))
    with tempfile.TemporaryDirectory() as scratch:
        text, own, imported = (Path(scratch, name) for name in ("model.txt", "own", "imported"))
        table = pd.read_csv(train, engine="pyarrow")
        estimator("lightgbm", 2, 100, 2).fit(table.drop(columns="y"), table.y).booster_.save_model(
            text
        )
        run(pml, "import", text, "--out", imported, "--quiet")
        run(pml, "train", train, "--target", "y", "--out", own, "--quiet", *MATCHED.split())
        rows = np.ascontiguousarray(pd.read_csv(test, engine="pyarrow").drop(columns="y"))
        best = in_turn(
            {
                "own": partial(run, *BENCH.split(), own, test.resolve(), 1),
                "imported": partial(run, *BENCH.split(), imported, test.resolve(), EXPLAINED_ROWS),
                "lightgbm": partial(theirs, text, rows),
            }
        )
    cases = {
        "load and first row": ("own", "load_seconds"),
        "one row": ("own", "row_seconds"),
        "imported, batch": ("imported", "batch_seconds"),
        "imported, SHAP": ("imported", "shap_seconds"),
    }
    for name, (side, key) in cases.items():
        mine, peer = best[side][key], best["lightgbm"][key]
        print(f"{name:20} {peer / mine:6.1f}x   {mine * 1e3:.4f} ms against {peer * 1e3:.4f} ms")
    for name in ("adult", "diamonds", "hotels"):
        no_settings(pml, data, name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
