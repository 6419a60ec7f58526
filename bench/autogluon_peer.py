"""Fit AutoGluon's default preset to one table on two cores, and print its test loss as JSON.

usage: autogluon_peer.py DATA_DIR NAME SECONDS
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor
from peers import loss


def main(data: Path, name: str, seconds: float) -> None:
    task = (data / f"{name}.task").read_text()
    is_regression = task == "regression"
    types = None if is_regression else {"y": str}
    train = pd.read_csv(data / f"{name}.train.csv", dtype=types)
    test = pd.read_csv(data / f"{name}.test.csv", dtype=types)
    metric = "root_mean_squared_error" if is_regression else "log_loss"
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor("y", task, metric, f"{folder}/model", verbosity=0)
        began = time.perf_counter()
        predictor.fit(train, presets="medium_quality", time_limit=seconds, num_cpus=2)
        fit_seconds = time.perf_counter() - began
        if is_regression:
            found = loss(test.y.to_numpy(), predictor.predict(test).to_numpy())
        else:
            chances = predictor.predict_proba(test)
            found = loss(chances.columns.get_indexer(test.y), chances.to_numpy())
    print(json.dumps({"loss": found, "fit_seconds": fit_seconds}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
