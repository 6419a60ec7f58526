"""Measure boosting past the memory and across ranks.

usage: scale.py PML DATA_DIR [CASE...]
cases: memory, ranks

PML must be built with the feature mpi. The generated tables are kept in DATA_DIR as Parquet, a
million rows to a file. Times are of whole processes, reading included; memory is their peak of
resident pages. $MILLIONS and $ROUNDS change a case's size.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

COLUMNS = 28
LEAVES = 63
PEER = str(Path(__file__).with_name("scale_peer.py"))
MPIRUN = ["mpirun", "--allow-run-as-root", "-n"]


def files(data: Path, millions: int) -> list[str]:
    """In the shape of the Higgs table: noisy labels from a small random network."""
    rng = np.random.default_rng(7)
    weights = (rng.standard_normal((COLUMNS, 24)) * (rng.random((COLUMNS, 24)) < 0.15)).astype("f4")
    biases, outputs = rng.standard_normal((2, 24), dtype=np.float32)
    (data / "scale").mkdir(parents=True, exist_ok=True)
    paths = [data / "scale" / f"{part:03}.parquet" for part in range(millions)]
    for part, path in enumerate(paths):
        if path.exists():
            continue
        rng = np.random.default_rng([7, part])
        x = rng.standard_normal((COLUMNS, 1_000_000), dtype=np.float32)
        x[::4] = np.exp(0.5 * x[::4])
        score = np.tanh(x.T @ weights + biases) @ outputs
        y = 2 * (score - score.mean()) / score.std() + rng.logistic(size=len(score)) > 0
        columns = {f"x{at}": column for at, column in enumerate(x)}
        pl.DataFrame({**columns, "y": y.astype("i4")}).write_parquet(path, compression="snappy")
    return [str(path) for path in paths]


def measure(name: str, command: list[str]) -> tuple[float, str]:
    """Prints a line of figures, and returns the seconds and the output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"{name} failed")
    print(f"{name:34} {seconds:7.1f} s {usage.ru_maxrss * 1024 / 1e6:7.0f} MB", flush=True)
    return seconds, output


def train(pml: str, paths: list[str], rounds: int, out: str) -> list[str]:
    flags = f"--target y --preset plain --rounds {rounds} --leaves {LEAVES} --l2 1 --json"
    return [pml, "train", *paths, *flags.split(), "--out", out]


def check_same(*folders: str) -> None:
    contents = [
        [path.read_bytes() for path in sorted(Path(folder).rglob("*.*"))] for folder in folders
    ]
    print("the same bytes:", all(own and own == contents[0] for own in contents))


def memory(pml: str, data: Path, out: str) -> None:
    rounds = int(os.environ.get("ROUNDS", "100"))
    paths = files(data, int(os.environ.get("MILLIONS", "50")))
    held, _ = measure("PML, bins in memory", train(pml, paths, rounds, f"{out}/a"))
    limited = [*train(pml, paths, rounds, f"{out}/b"), "--memory-limit", "1GB"]
    paged, _ = measure("PML, within 1 GB", limited)
    check_same(f"{out}/a", f"{out}/b")
    peer = [sys.executable, PEER, "external", str(rounds), str(LEAVES), *paths]
    theirs, _ = measure("XGBoost, external memory", peer)
    print(f"paged over in memory {paged / held:.2f}; XGBoost over paged {theirs / paged:.2f}")


def ranks(pml: str, data: Path, out: str) -> None:
    rounds = int(os.environ.get("ROUNDS", "200"))
    paths = files(data, int(os.environ.get("MILLIONS", "4")))
    one, _ = measure("PML, one thread", [*train(pml, paths, rounds, f"{out}/a"), "--threads=1"])

    def shared(rounds: int) -> tuple[float, dict[str, int]]:
        command = [*MPIRUN, "2", *train(pml, paths, rounds, f"{out}/b"), "--threads=1", "--mpi"]
        seconds, output = measure(f"PML, two ranks, {rounds} rounds", command)
        return seconds, json.loads(output)["mpi"]

    _, start = shared(1)
    two, traffic = shared(rounds)
    check_same(f"{out}/a", f"{out}/b")
    per_tree = {name: round((traffic[name] - start[name]) / (rounds - 1)) for name in traffic}
    print(f"a rank sends {start} up to the first tree, and {per_tree} for each other")
    peers = [
        measure(
            f"{peer}, two workers", [sys.executable, PEER, peer, str(rounds), str(LEAVES), *paths]
        )
        for peer in ("LightGBM", "XGBoost")
    ]
    print(f"one over two {one / two:.2f}; the faster peer over two {min(peers)[0] / two:.2f}")


def main() -> None:
    cases = {"memory": memory, "ranks": ranks}
    for name in sys.argv[3:] or cases:
        with tempfile.TemporaryDirectory() as out:
            cases[name](sys.argv[1], Path(sys.argv[2]), out)


if __name__ == "__main__":
    main()
