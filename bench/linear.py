"""Fit linear models beside scikit-learn, on two threads, and print ratios.

usage: linear.py [CASE...]

Both sides minimise the same objective on the same `f64` values, with their default solver and
tolerance. `excess` is how far each side's objective lies above the better one, as a share.
"""

import json
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from compare import Figures, bench_program, in_turn, run
from scipy import sparse, special
from sklearn import linear_model as sk

ROWS = 200_000
# Whether the rows are sparse, the loss, l1 and l2.
CASES = {
    "least squares": (False, "squared", 0.0, 0.0),
    "ridge": (False, "squared", 0.0, 0.01),
    "lasso": (False, "squared", 0.01, 0.0),
    "elastic net": (False, "squared", 0.005, 0.005),
    "logistic": (False, "logistic", 0.0, 1e-4),
    "softmax": (False, "softmax", 0.0, 1e-4),
    "poisson": (False, "poisson", 0.0, 1e-4),
    "sparse ridge": (True, "squared", 0.0, 1e-4),
    "sparse logistic": (True, "logistic", 0.0, 1e-5),
}


def features(is_sparse: bool, rng: np.random.Generator) -> Any:
    """Fifty words a row out of 50,000, or 100 columns that share ten factors."""
    if not is_sparse:
        shared = rng.standard_normal((ROWS, 10)) @ rng.standard_normal((10, 100))
        return rng.standard_normal((ROWS, 100)) * 0.7 + shared * 0.22
    shares = 1 / (np.arange(50_000) + 10.0)
    columns = rng.choice(len(shares), ROWS * 50, p=shares / shares.sum())
    parts = rng.random(ROWS * 50) * 0.3, columns, np.arange(ROWS + 1) * 50
    matrix = sparse.csr_matrix(parts, (ROWS, len(shares)))
    matrix.sum_duplicates()
    return matrix


def targets(x: Any, loss: str, rng: np.random.Generator) -> np.ndarray:
    scores = x @ rng.standard_normal((x.shape[1], 5))
    scores = (scores - scores.mean(0)) / scores.std(0)
    if loss == "squared":
        return np.asarray(scores[:, 0] + rng.standard_normal(ROWS))
    if loss == "poisson":
        return np.asarray(rng.poisson(np.exp(scores[:, 0] / 2)), float)
    noisy = 2 * scores + rng.gumbel(size=scores.shape)
    return np.asarray(noisy[:, : 2 if loss == "logistic" else 5].argmax(1), float)


def theirs(x: Any, y: np.ndarray, loss: str, l1: float, l2: float) -> Figures:
    model: Any
    if loss == "poisson":
        model = sk.PoissonRegressor(alpha=l2)
    elif loss != "squared":
        model = sk.LogisticRegression(C=1 / (ROWS * l2), max_iter=1000)
    elif l1:
        model = sk.ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2))
    else:
        model = sk.Ridge(ROWS * l2) if l2 else sk.LinearRegression()
    start = time.perf_counter()
    model.fit(x, y)
    seconds = time.perf_counter() - start
    return {"fit_seconds": seconds, "coefficients": model.coef_, "intercepts": model.intercept_}


def objective(fit: Figures, x: Any, y: np.ndarray, loss: str, l1: float, l2: float) -> float:
    weights = np.atleast_2d(fit["coefficients"])
    scores = x @ weights.T + fit["intercepts"]
    first = scores[:, 0]
    if loss == "softmax":
        losses = special.logsumexp(scores, 1) - scores[np.arange(ROWS), y.astype(int)]
    elif loss == "logistic":
        losses = np.logaddexp(0, first) - y * first
    else:
        losses = (first - y) ** 2 / 2 if loss == "squared" else special.kl_div(y, np.exp(first))
    return float(losses.mean() + l1 * np.abs(weights).sum() + l2 * (weights**2).sum() / 2)


def main(names: list[str]) -> None:
    os.environ["PML_THREADS"] = "2"
    program = bench_program("pml-classic", "linear")
    for name in names or CASES:
        is_sparse, loss, l1, l2 = CASES[name]
        rng = np.random.default_rng(3)
        x = features(is_sparse, rng)
        y = targets(x, loss, rng)
        parts = {"values": x.T}
        if is_sparse:
            parts = {"values": x.data, "offsets": x.indptr, "indices": x.indices}
        settings: dict[str, object] = {"l1": l1, "l2": l2, "standardize": False}
        if loss == "poisson":
            settings["objective"] = loss
        classes = {"logistic": 2, "softmax": 5}.get(loss, 0)
        with tempfile.TemporaryDirectory() as scratch:
            for file, values in (parts | {"y": y}).items():
                np.ascontiguousarray(values, float).tofile(Path(scratch, file))
            ours = partial(run, program, scratch, x.shape[1], classes, json.dumps(settings))
            fits = in_turn({"pml": ours, "sklearn": partial(theirs, x, y, loss, l1, l2)}).values()
        mine, peer = (fit["fit_seconds"] for fit in fits)
        reached = [objective(fit, x, y, loss, l1, l2) for fit in fits]
        excess = " and ".join(f"{value / min(reached) - 1:.0e}" for value in reached)
        print(f"{name:16} {peer / mine:5.1f}x   {mine:.3f} s against {peer:.3f}; excess {excess}")


if __name__ == "__main__":
    main(sys.argv[1:])
