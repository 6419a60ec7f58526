"""Measure boosting on unusual shapes, its scaling with threads and rows, and its peak memory.

usage: corners.py PML DATA_DIR [CASE...]
cases: small, leaves, wide, classes, sparse, threads, auto, rows

The generated tables are kept in DATA_DIR as Parquet. Each side runs in a process of its own, in
turn, $REPEATS times (3). Memory is the peak of the resident pages, the program's code aside.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from compare import MATCHED, Figures, bench_program, in_turn
from scipy.sparse import csr_matrix

# Rows, columns, classes, rounds and leaves.
SHAPES = {
    "small": (2000, 20, 2, 1000, 63),
    "leaves": (300_000, 28, 2, 100, 255),
    "wide": (10_000, 5000, 2, 20, 63),
    "classes": (30_000, 30, 100, 10, 63),
}
LIGHTGBM = """import json, sys, time, lightgbm, pandas
table = pandas.read_parquet(sys.argv[1])
y = table.pop("y")
text = table.select_dtypes(exclude="number").columns
table[text] = table[text].astype("category")
model = lightgbm.LGBMClassifier(n_estimators=int(sys.argv[2]), num_leaves=int(sys.argv[3]),
                                reg_lambda=1.0, n_jobs=2, verbose=-1)
start = time.perf_counter()
model.fit(table, y)
print(json.dumps({"fit_seconds": time.perf_counter() - start}))"""
LIGHTGBM_SPARSE = """import json, sys, time, lightgbm, numpy, scipy.sparse, sklearn.metrics
def load(part):
    read = lambda name, kind: numpy.fromfile(f"{sys.argv[1]}/{part}.{name}", kind)
    parts = read("values", "f4"), read("indices", "i4"), read("offsets", "i8").astype("i4")
    shape = len(parts[2]) - 1, int(sys.argv[2])
    return scipy.sparse.csr_matrix(parts, shape), read("y", "i4")
model = lightgbm.LGBMClassifier(n_estimators=int(sys.argv[3]), num_leaves=63, reg_lambda=1.0,
                                n_jobs=2, verbose=-1)
train, test = load("train"), load("test")
start = time.perf_counter()
model.fit(*train)
fitted = time.perf_counter()
predicted = model.predict_proba(test[0])
print(json.dumps({"fit_seconds": fitted - start, "predict_seconds": time.perf_counter() - fitted,
                  "loss": sklearn.metrics.log_loss(test[1], predicted)}))"""
SPARSE_COLUMNS = 50_000


def write_sparse(folder: Path, skew: float) -> None:
    """Fifty values a row. Column k is drawn in proportion to k ** -skew, as words are with 1."""
    rng = np.random.default_rng(4)
    shares = (np.arange(SPARSE_COLUMNS) + 10.0) ** -skew
    weights = rng.standard_normal(SPARSE_COLUMNS) * (rng.random(SPARSE_COLUMNS) < 0.02) * 4
    folder.mkdir()
    for part, rows in (("train", 100_000), ("test", 20_000)):
        columns = rng.choice(SPARSE_COLUMNS, rows * 50, p=shares / shares.sum())
        offsets = np.arange(rows + 1) * 50
        values = rng.random(rows * 50, dtype=np.float32) + 0.1
        matrix = csr_matrix((values, columns, offsets), (rows, SPARSE_COLUMNS))
        matrix.sum_duplicates()
        y = matrix @ weights + rng.logistic(size=rows) > 0
        matrix.indptr.astype("u8").tofile(folder / f"{part}.offsets")
        matrix.indices.astype("u4").tofile(folder / f"{part}.indices")
        matrix.data.tofile(folder / f"{part}.values")
        y.astype("u4").tofile(folder / f"{part}.y")


def sparse(data: Path) -> None:
    os.environ["PML_THREADS"] = "2"
    program = bench_program("pml-gbdt", "sparse")
    for name, skew in (("sparse-even", 0.0), ("sparse-skewed", 1.0)):
        if not (data / name).exists():
            write_sparse(data / name, skew)
        words = data / name, SPARSE_COLUMNS, 10
        peer = partial(watched, sys.executable, "-c", LIGHTGBM_SPARSE, *words)
        best = in_turn({"peer": peer, "pml": partial(watched, program, *words)})
        for key in ("fit_seconds", "predict_seconds", "peak_mb", "loss"):
            report(f"{name}: LightGBM's {key} over ours", key, best["peer"], best["pml"])


def numbers(rows: int, columns: int, classes: int) -> pd.DataFrame:
    rng = np.random.default_rng(5)
    x = rng.standard_normal((rows, columns), dtype=np.float32)
    hidden = np.tanh(x[:, :20] @ rng.standard_normal((20, 8), dtype=np.float32) / 2)
    scores = hidden @ rng.standard_normal((8, classes)) + rng.gumbel(size=(rows, classes))
    return pd.concat(
        [pd.DataFrame(x).add_prefix("x"), pd.Series(scores.argmax(1), name="y")], axis=1
    )


def mixed(rows: int) -> pd.DataFrame:
    """Sixteen floats, two integers and two text columns."""
    table, rng = numbers(rows, 20, 2), np.random.default_rng(6)
    for name, levels in (("x0", 12), ("x1", 2000)):
        codes = ((np.tanh(table[name] / 2) + 1) * levels / 2).astype(int).clip(upper=levels - 1)
        table[name] = pd.Series([f"level {code}" for code in rng.permutation(levels)]).array[codes]
    table[["x2", "x3"]] = (table[["x2", "x3"]] * 100).astype(int)
    return table.astype({f"x{column}": float for column in range(4, 20)})


def parquet(path: Path, make: Callable[[], pd.DataFrame]) -> Path:
    if not path.exists():
        make().to_parquet(path)
    return path


def watched(*command: object) -> Figures:
    """The command's JSON, with its peak memory."""
    with tempfile.TemporaryFile() as output:
        child, peak = subprocess.Popen([str(word) for word in command], stdout=output), 0
        while child.poll() is None:
            lines = Path(f"/proc/{child.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in lines if "RssAnon" in line)])
            time.sleep(0.02)
        if child.returncode:
            sys.exit(f"{command[:2]} failed")
        output.seek(0)
        figures: Figures = json.load(output)
    return figures | {"peak_mb": peak * 1024 / 1e6}


def ours(pml: Path, table: Path, rounds: int, leaves: int, threads: int = 2) -> Figures:
    flags = MATCHED.replace("--leaves 63", f"--leaves {leaves} --rounds {rounds}").split()
    with tempfile.TemporaryDirectory() as scratch:
        task = ["--target", "y", "--task", "classification", "--out", Path(scratch, "model")]
        return watched(pml, "train", table, *task, "--threads", threads, "--json", *flags)


def lightgbm(table: Path, rounds: int, leaves: int) -> Figures:
    return watched(sys.executable, "-c", LIGHTGBM, table, rounds, leaves)


def report(what: str, key: str, first: Figures, second: Figures) -> None:
    print(f"{what:52} {first[key] / second[key]:6.2f}   {first[key]:.2f} / {second[key]:.2f}")


def main(pml: Path, data: Path, cases: list[str]) -> None:
    for case in cases or [*SHAPES, "sparse", "threads", "auto", "rows"]:
        if case == "threads":
            dense = partial(ours, pml, data / "dense.train.csv", 100, 63)
            one, two = in_turn({"one": partial(dense, 1), "two": partial(dense, 2)}).values()
            report("dense: seconds on one thread over two", "fit_seconds", one, two)
            print(f"{'dense: peak MB':52} {two['peak_mb']:6.0f}")
        elif case == "sparse":
            sparse(data)
        elif case == "auto":
            with tempfile.TemporaryDirectory() as scratch:
                task = ["--target", "y", "--out", scratch, "--threads", "2", "--json"]
                found = watched(pml, "train", data / "dense.train.csv", *task)
            what = "dense with no settings: peak MB"
            print(f"{what:52} {found['peak_mb']:6.0f}   {found['trees']} trees")
        elif case == "rows":
            few, many = (
                parquet(data / f"mixed-{n}m.parquet", partial(mixed, n * 10**6)) for n in (1, 10)
            )
            sides = {"1M": partial(ours, pml, few, 30, 63), "10M": partial(ours, pml, many, 30, 63)}
            best = in_turn(sides | {"peer": partial(lightgbm, many, 30, 63)})
            report("mixed: seconds for 10M rows over 1M", "fit_seconds", best["10M"], best["1M"])
            report(
                "mixed 10M: LightGBM's seconds over ours", "fit_seconds", best["peer"], best["10M"]
            )
            report("mixed 10M: our peak MB over LightGBM's", "peak_mb", best["10M"], best["peer"])
        else:
            rows, columns, classes, *size = SHAPES[case]
            table = parquet(data / f"{case}.parquet", partial(numbers, rows, columns, classes))
            best = in_turn(
                {"peer": partial(lightgbm, table, *size), "pml": partial(ours, pml, table, *size)}
            )
            report(
                f"{case}: LightGBM's seconds over ours", "fit_seconds", best["peer"], best["pml"]
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
