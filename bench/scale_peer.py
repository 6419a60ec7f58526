"""The peers of scale.py: XGBoost's external memory, and two one-thread workers on this machine.

usage: scale_peer.py external|LightGBM|XGBoost ROUNDS LEAVES FILE...
"""

import multiprocessing
import socket
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import polars as pl
import xgboost
from numpy.typing import NDArray

WORKERS = 2


def read(paths: list[str]) -> tuple[NDArray[Any], NDArray[Any]]:
    table = pl.read_parquet(paths)
    return table.drop("y").to_numpy(order="c"), table["y"].to_numpy().astype(np.float32)


def xgboost_settings(leaves: int) -> dict[str, Any]:
    shape = {"grow_policy": "lossguide", "max_leaves": leaves, "max_depth": 0}
    return {"objective": "binary:logistic", "eta": 0.1, **shape}


class Files(xgboost.DataIter):
    def __init__(self, paths: list[str], folder: str) -> None:
        self.paths, self.done = paths, 0
        super().__init__(cache_prefix=f"{folder}/cache", on_host=False)

    def next(self, input_data: Callable[..., None]) -> bool:
        if self.done == len(self.paths):
            return False
        rows, labels = read([self.paths[self.done]])
        input_data(data=rows, label=labels)
        self.done += 1
        return True

    def reset(self) -> None:
        self.done = 0


def external(rounds: int, leaves: int, paths: list[str]) -> None:
    # Level by level, which takes the fewest passes over the pages.
    settings = {**xgboost_settings(0), "grow_policy": "depthwise", "max_depth": leaves.bit_length()}
    with tempfile.TemporaryDirectory() as folder:
        xgboost.train(settings, xgboost.ExtMemQuantileDMatrix(Files(paths, folder)), rounds)


def xgboost_worker(tracker: Any, rounds: int, leaves: int, paths: list[str], rank: int) -> None:
    with xgboost.collective.CommunicatorContext(**tracker):
        rows = xgboost.QuantileDMatrix(*read(paths[rank::WORKERS]), nthread=1)
        xgboost.train({**xgboost_settings(leaves), "nthread": 1}, rows, rounds)


def lightgbm_worker(ports: Any, rounds: int, leaves: int, paths: list[str], rank: int) -> None:
    settings = {
        "objective": "binary",
        "num_leaves": leaves,
        "lambda_l2": 1.0,
        "num_threads": 1,
        "verbose": -1,
        "tree_learner": "data",
        "pre_partition": True,
        "num_machines": WORKERS,
        "machines": ",".join(f"127.0.0.1:{port}" for port in ports),
        "local_listen_port": ports[rank],
    }
    lightgbm.train(settings, lightgbm.Dataset(*read(paths[rank::WORKERS])), rounds)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def main() -> None:
    peer, rounds, leaves, paths = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]
    if peer == "external":
        return external(rounds, leaves, paths)
    if peer == "XGBoost":
        tracker = xgboost.tracker.RabitTracker(WORKERS, "127.0.0.1")
        tracker.start()
        worker = partial(xgboost_worker, tracker.worker_args(), rounds, leaves, paths)
    else:
        ports = [free_port() for _ in range(WORKERS)]
        worker = partial(lightgbm_worker, ports, rounds, leaves, paths)
    with multiprocessing.get_context("spawn").Pool(WORKERS) as pool:
        pool.map(worker, range(WORKERS), chunksize=1)


if __name__ == "__main__":
    main()
