"""Ranking, forests, neighbours and the tasks without a target beside their peers, on two threads.

usage: tasks.py PML [CASE...]

Each side fits on generated rows that it has in memory, and then scores further rows. Where PML
scales its columns, scikit-learn has a StandardScaler before its model. `quality` is worked out here
from both sides' predictions. $RUST_PEERS may name the program in bench/rust-peers.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from compare import MATCHED, Figures, in_turn, run
from sklearn import cluster, decomposition, ensemble, metrics, neighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

QUERY_ROWS = 100
Table = tuple[np.ndarray, np.ndarray]


def signal(rows: int, columns: int) -> Table:
    rng = np.random.default_rng(5)
    x = rng.standard_normal((rows, columns), np.float32)
    y = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + x[:, 3:].mean(1) * 3 + np.abs(x[:, -1])
    return x, y + rng.standard_normal(rows) / 2


def classes(rows: int, columns: int) -> Table:
    x, y = signal(rows, columns)
    return x, (y > np.median(y)).astype(int)


def grades(rows: int, columns: int) -> Table:
    x, y = signal(rows, columns)
    return x, np.digitize(y, np.quantile(y, [0.5, 0.8, 0.95, 0.99]))


def blobs(rows: int, columns: int) -> Table:
    """Sixteen groups that overlap, in unequal units. The target marks 1% of scattered rows."""
    rng = np.random.default_rng(6)
    x = rng.standard_normal((16, columns))[rng.integers(0, 16, rows)] * 0.7
    is_strange = rng.random(rows) < 0.01
    x += rng.standard_normal((rows, columns)) * (1 + is_strange[:, None] * 0.6)
    return (x * rng.lognormal(size=columns)).astype(np.float32), is_strange.astype(int)


def ndcg(_: np.ndarray, y: np.ndarray, scores: np.ndarray) -> float:
    gains = (2.0**y - 1).reshape(-1, QUERY_ROWS)
    return float(metrics.ndcg_score(gains, scores.reshape(-1, QUERY_ROWS), k=10))


def explained(x: np.ndarray, _: np.ndarray, found: np.ndarray) -> float:
    """The share of the scaled columns' variance that clusters, or components, account for."""
    x = StandardScaler().fit_transform(x.astype(float))
    basis = np.eye(16)[found.ravel().astype(int)] if found.size == len(x) else found
    return float(1 - np.square(x - basis @ np.linalg.lstsq(basis, x)[0]).sum() / x.size)


def against_truth(score: Callable[..., float]) -> Callable[..., float]:
    return lambda _, y, found: score(y, found.ravel())


@dataclass
class Case:
    make: Callable[[int, int], Table]
    # Training rows, further rows and columns.
    shape: tuple[int, int, int]
    flags: str
    peer: Any
    quality: Callable[..., float]


def scaled(model: Any) -> Any:
    return make_pipeline(StandardScaler(), model)


ACCURACY, R2 = against_truth(metrics.accuracy_score), against_truth(metrics.r2_score)
# The least leaf that PML takes by default for 100,000 rows.
TREES: dict[str, Any] = {"min_samples_leaf": 6, "n_jobs": 2, "random_state": 0}
FOREST, KNN = "--target y --model forest --preset plain", "--target y --model knn --preset plain"
RANKER = lightgbm.LGBMRanker(num_leaves=63, reg_lambda=1, n_jobs=2, verbose=-1)
CASES = {
    "ranking": Case(grades, (300_000, 50_000, 50), f"--target y --query q {MATCHED}", RANKER, ndcg),
    "forest": Case(
        classes, (100_000, 25_000, 28), FOREST, ensemble.RandomForestClassifier(**TREES), ACCURACY
    ),
    # smartcore would need many minutes for a hundred.
    "forest of ten trees": Case(
        classes,
        (100_000, 25_000, 28),
        f"{FOREST} --trees 10",
        ensemble.RandomForestClassifier(**TREES | {"n_estimators": 10}),
        ACCURACY,
    ),
    "forest of numbers": Case(
        signal,
        (100_000, 25_000, 12),
        FOREST,
        ensemble.RandomForestRegressor(max_features=0.5, **TREES),
        R2,
    ),
    "extra trees": Case(
        classes,
        (100_000, 25_000, 28),
        f"{FOREST} --random-thresholds",
        ensemble.ExtraTreesClassifier(**TREES),
        ACCURACY,
    ),
    "isolation": Case(
        blobs,
        (200_000, 200_000, 28),
        "--task anomaly",
        ensemble.IsolationForest(contamination=0.01, n_jobs=2, random_state=0),
        against_truth(metrics.roc_auc_score),
    ),
    "k-means": Case(
        blobs,
        (400_000, 100_000, 28),
        "--clusters 16",
        scaled(cluster.KMeans(16, random_state=0)),
        explained,
    ),
    "neighbours": Case(
        classes,
        (100_000, 20_000, 28),
        KNN,
        scaled(neighbors.KNeighborsClassifier(n_jobs=2)),
        ACCURACY,
    ),
    "neighbours in 4 columns": Case(
        signal, (400_000, 100_000, 4), KNN, scaled(neighbors.KNeighborsRegressor(n_jobs=2)), R2
    ),
    "pca": Case(
        blobs, (200_000, 50_000, 100), "--components 10", scaled(decomposition.PCA(10)), explained
    ),
}


def write(path: Path, table: Table, flags: str) -> None:
    frame = pd.DataFrame(table[0]).add_prefix("x")
    if "--target" in flags:
        frame["y"] = table[1]
    if "--query" in flags:
        frame["q"] = np.arange(len(frame)) // QUERY_ROWS
    frame.to_parquet(path)


def ours(pml: Path, folder: Path, flags: str) -> Figures:
    model, test, out = folder / "model", folder / "test.parquet", folder / "found.parquet"
    shared = "--threads", 2, "--json"
    fitted = run(pml, "train", folder / "train.parquet", "--out", model, *flags.split(), *shared)
    scored = run(pml, "eval", model, test, *shared)
    run(pml, "predict", model, test, "--out", out)
    return {
        "fit_seconds": fitted["fit_seconds"],
        "predict_seconds": scored["predict_seconds"],
        "found": pd.read_parquet(out).filter(regex="^(prediction|component)").to_numpy(),
    }


def theirs(model: Any, train: Table, test: np.ndarray) -> Figures:
    start = time.perf_counter()
    if isinstance(model, lightgbm.LGBMRanker):
        model.fit(*train, group=[QUERY_ROWS] * (len(train[1]) // QUERY_ROWS))
    else:
        model.fit(*train)
    fitted = time.perf_counter()
    if isinstance(model, ensemble.IsolationForest):
        found = -model.score_samples(test)
    else:
        found = model.predict(test) if hasattr(model, "predict") else model.transform(test)
    seconds = time.perf_counter() - fitted
    return {"fit_seconds": fitted - start, "predict_seconds": seconds, "found": found}


def in_rust(program: str, name: str, folder: Path, train: Table, test: np.ndarray) -> Figures:
    """linfa or smartcore. Their columns are scaled here, which is not timed."""
    scale = StandardScaler().fit(train[0]).transform
    for file, values in {"x": scale(train[0]), "y": train[1], "new": scale(test)}.items():
        np.ascontiguousarray(values, float).tofile(folder / file)
    figures = run(program, name, folder, test.shape[1])
    return figures | {"found": np.fromfile(folder / "found").reshape(len(test), -1)}


def measure(pml: Path, name: str) -> None:
    case = CASES[name]
    rows, more, columns = case.shape
    x, y = case.make(rows + more, columns)
    train, test = (x[:rows], y[:rows]), (x[rows:], y[rows:])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write(folder / "train.parquet", train, case.flags)
        write(folder / "test.parquet", test, case.flags)
        peer = "LightGBM" if case.peer is RANKER else "scikit-learn"
        sides = in_turn(
            {
                "PML": partial(ours, pml, folder, case.flags),
                peer: partial(theirs, case.peer, train, test[0]),
            }
        )
        program = os.environ.get("RUST_PEERS")
        if program and name in run(program)["cases"]:
            figures = in_rust(program, name, folder, train, test[0])
            sides[figures["library"]] = figures
    mine = sides["PML"]
    for side, own in sides.items():
        fit, predict = (own[key] / mine[key] for key in ("fit_seconds", "predict_seconds"))
        both = (own["fit_seconds"] + own["predict_seconds"]) / (
            mine["fit_seconds"] + mine["predict_seconds"]
        )
        print(
            f"{name:24}{side:13} fit {own['fit_seconds']:7.3f} s ({fit:5.1f}x)"
            f"   score {own['predict_seconds']:7.3f} s ({predict:5.1f}x)   both {both:5.1f}x"
            f"   quality {case.quality(*test, own['found']):.4f}",
            flush=True,
        )


if __name__ == "__main__":
    for case_name in sys.argv[2:] or CASES:
        measure(Path(sys.argv[1]), case_name)
