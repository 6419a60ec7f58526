"""90% intervals of `pml predict`, against LightGBM's quantile models with a conformal correction.

usage: intervals.py PML DATA_DIR [NAME...]

PML trains with no settings. The peer is conformalized quantile regression (Romano, Patterson and
Candès, 2019), calibrated on a fifth of the training rows. It runs at LightGBM's defaults and with
early stopping, and the narrower of the two counts. A quarter is of the test rows, by prediction.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from compare import run
from make_data import ACCURACY, DEVELOPMENT, UNSEEN
from peers import encode

LEVEL = 0.9


def ours(pml: Path, data: Path, name: str) -> pd.DataFrame:
    train, test = (data / f"{name}.{part}.csv" for part in ("train", "test"))
    with tempfile.TemporaryDirectory() as scratch:
        model, out = Path(scratch, "model"), Path(scratch, "predictions.csv")
        run(pml, "train", train, "--target", "y", "--task", "regression", "--out", model, "--json")
        run(pml, "predict", model, test, "--interval", LEVEL, "--out", out)
        return pd.read_csv(out)


def quantile_model(rows: pd.DataFrame, truth: pd.Series, level: float, stops_early: bool) -> Any:
    settings: dict[str, Any] = {"objective": "quantile", "alpha": level, "verbose": -1}
    if not stops_early:
        return lightgbm.train(settings, lightgbm.Dataset(rows, truth))
    cut = len(rows) * 9 // 10
    training = lightgbm.Dataset(rows.iloc[:cut], truth.iloc[:cut])
    validation = training.create_valid(rows.iloc[cut:], truth.iloc[cut:])
    settings |= {"learning_rate": 0.05, "early_stopping_round": 50}
    return lightgbm.train(settings, training, 2000, valid_sets=[validation])


def theirs(train: pd.DataFrame, test: pd.DataFrame, stops_early: bool) -> pd.DataFrame:
    rows, truth, cut = train.drop(columns="y"), train.y, len(train) * 4 // 5
    levels = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)
    low, high = (quantile_model(rows.iloc[:cut], truth.iloc[:cut], q, stops_early) for q in levels)
    held, known = rows.iloc[cut:], truth.iloc[cut:].to_numpy()
    misses = np.sort(np.maximum(low.predict(held) - known, known - high.predict(held)))
    slack = misses[int(np.ceil(LEVEL * (len(misses) + 1))) - 1]
    new = test.drop(columns="y")
    return pd.DataFrame({"lower": low.predict(new) - slack, "upper": high.predict(new) + slack})


def width(bounds: pd.DataFrame) -> float:
    return float((bounds.upper - bounds.lower).mean())


def measure(pml: Path, data: Path, name: str) -> dict[str, float]:
    train, test = (pd.read_csv(data / f"{name}.{part}.csv") for part in ("train", "test"))
    encode(train, test, "lightgbm")
    for frame in (train, test):  # LightGBM refuses some characters in names.
        frame.columns = pd.Index([n if n == "y" else f"x{at}" for at, n in enumerate(frame)])
    mine = ours(pml, data, name)
    peer = min((theirs(train, test, stops_early) for stops_early in (False, True)), key=width)
    is_covered = test.y.between(mine.lower, mine.upper)
    quarters = pd.qcut(mine.prediction.rank(method="first"), 4, labels=False)
    return {
        "test_rows": len(test),
        "coverage": is_covered.mean(),
        "worst_quarter": is_covered.groupby(quarters).mean().min(),
        "peer_coverage": test.y.between(peer.lower, peer.upper).mean(),
        "width_over_peer": width(mine) / width(peer),
    }


def main() -> None:
    pml, data = Path(sys.argv[1]), Path(sys.argv[2])
    groups = {"development": DEVELOPMENT, "unseen": UNSEEN}
    names = [name for word in sys.argv[3:] or ACCURACY for name in groups.get(word, [word])]
    names = [name for name in names if (data / f"{name}.task").read_text() == "regression"]
    table = pd.DataFrame({name: measure(pml, data, name) for name in names}).T
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
