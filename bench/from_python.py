"""The Python package beside the command, its peers' packages and xgboost.dask, on two threads.

usage: from_python.py PML [fit|row|dask]...
"""

import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import catboost
import dask.dataframe as dd
import lightgbm
import pandas as pd
import pml_learn as pml
import pml_learn.dask
import xgboost
import xgboost.dask
from compare import MATCHED, Figures, in_turn, run
from distributed import Client, LocalCluster, wait
from make_data import dense, flights
from sklearn.metrics import log_loss

ROUNDS = 100
PLAIN: dict[str, Any] = {
    "preset": "plain",
    "leaves": 63,
    "learning_rate": 0.1,
    "bins": 255,
    "l2": 1,
    "min_leaf_rows": 20,
}
XGBOOST: dict[str, Any] = {
    "objective": "binary:logistic",
    "grow_policy": "lossguide",
    "max_leaves": 63,
    "max_depth": 0,
    "learning_rate": 0.1,
    "max_bin": 255,
}


def timed(work: Callable[[], object]) -> Figures:
    start = time.perf_counter()
    result = work()
    return {"seconds": time.perf_counter() - start, "result": result}


def command_fit(command: Path, folder: Path, flags: str) -> Figures:
    files = [folder / "rows.parquet", "--out", folder / "model"]
    figures = run(
        command, "train", *files, "--target", "y", "--threads", 2, "--json", *flags.split()
    )
    return {"seconds": figures["fit_seconds"], "result": pml.load(folder / "model")}


def fit(command: Path) -> None:
    """The command's time is that of fitting alone, without reading or saving."""
    for name, (frame, _) in (("dense", dense(1_000_000)), ("flights", flights())):
        for preset, flags, settings in (("plain", MATCHED, PLAIN), ("auto", "", {})):
            with tempfile.TemporaryDirectory() as scratch:
                frame.to_parquet(Path(scratch, "rows.parquet"), index=False)
                train = partial(pml.train, frame, "y", threads=2, progress=False, **settings)
                sides = in_turn(
                    {
                        "command": partial(command_fit, command, Path(scratch), flags),
                        "python": partial(timed, train),
                    }
                )
            theirs, ours = sides["command"], sides["python"]
            is_same = theirs["result"].fingerprint == ours["result"].fingerprint
            print(
                f"fit {name:8}{preset:6} command {theirs['seconds']:.2f} s   pandas "
                f"{ours['seconds']:.2f} s ({ours['seconds'] / theirs['seconds']:.2f})   "
                f"same model: {is_same}"
            )


def row(_: Path) -> None:
    """Each peer takes the quickest way that it documents, without its scikit-learn class."""
    frame = dense(100_000)[0]
    x, y = frame.drop(columns="y"), frame.y
    settings = {"objective": "binary", "num_leaves": 63, "verbose": -1}
    light = lightgbm.train(settings, lightgbm.Dataset(x, y), ROUNDS)
    boosted = xgboost.train(XGBOOST | {"nthread": 1}, xgboost.DMatrix(x, y), ROUNDS)
    cat = catboost.CatBoostClassifier(ROUNDS, depth=6, verbose=0, allow_writing_files=False)
    sides: dict[str, Callable[[Any], object]] = {
        "PML": pml.train(frame, "y", rounds=ROUNDS, **PLAIN).predict_proba,
        "LightGBM": partial(light.predict, num_threads=1),
        "XGBoost": partial(boosted.inplace_predict, validate_features=False),
        "CatBoost": partial(cat.fit(x, y).predict_proba, thread_count=1),
    }
    for form, one in (("NumPy", x.to_numpy()[:1].copy()), ("pandas", x.iloc[:1])):
        for side, predict in sides.items():
            seconds = min(timeit.repeat(partial(predict, one), number=200, repeat=7)) / 200
            print(f"row {form:7}{side:9}{seconds * 1e6:8.1f} µs")


def with_xgboost(client: Client, parts: Any) -> Any:
    matrix = xgboost.dask.DaskQuantileDMatrix(client, parts.drop(columns="y"), parts.y, max_bin=255)
    return xgboost.dask.train(client, XGBOOST, matrix, ROUNDS)["booster"]


def dask(_: Path) -> None:
    """Two workers of one thread, which hold the partitions before the clock starts."""
    frame = dense(2_100_000)[0]
    test: pd.DataFrame = frame.iloc[2_000_000:]
    options: dict[str, Any] = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 40}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        parts = dd.from_pandas(frame.iloc[:2_000_000], npartitions=16).persist()
        wait(parts)
        train = partial(pml.dask.train, client, parts, "y", rounds=ROUNDS, **PLAIN)
        sides = in_turn(
            {
                "PML": partial(timed, train),
                "XGBoost": partial(timed, partial(with_xgboost, client, parts)),
            }
        )
    predicted = {
        "PML": sides["PML"]["result"].predict_proba(test),
        "XGBoost": sides["XGBoost"]["result"].inplace_predict(test.drop(columns="y")),
    }
    for side, own in sides.items():
        ratio = own["seconds"] / sides["PML"]["seconds"]
        loss = log_loss(test.y, predicted[side])
        print(f"dask {side:8}{own['seconds']:6.2f} s ({ratio:.2f})   log loss {loss:.4f}")


if __name__ == "__main__":
    cases = {"fit": fit, "row": row, "dask": dask}
    for case in sys.argv[2:] or cases:
        cases[case](Path(sys.argv[1]))
