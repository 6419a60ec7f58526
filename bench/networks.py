"""Networks beside their peers: one row against PyTorch, and no settings against LightGBM's none.

usage: networks.py PML DATA_DIR [NAME...]

A NAME is a table, or `row`; by default all are run. PyTorch runs with $TORCH_PYTHON.
"""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from compare import HERE, Figures, in_turn, ours, peer, run
from make_data import ACCURACY


def one_row() -> None:
    python = os.environ.get("TORCH_PYTHON", sys.executable)
    manifest = HERE.parent / "crates/pml-nn/Cargo.toml"
    pml = partial(run, "cargo", "bench", "-q", "--manifest-path", manifest, "--bench", "row")
    sides = in_turn({"pml": pml, "torch": partial(run, python, HERE / "mlp_peer.py", "row")})
    mine, theirs = (1e6 * figures["row_seconds"] for figures in sides.values())
    print(f"one row: {mine:.2f} us against PyTorch's {theirs:.2f}, ratio {theirs / mine:.1f}")


def accuracy(pml: Path, data: Path, name: str) -> Figures:
    mine = ours(pml, data, name, ["--model", "mlp"])
    theirs = peer(data, name, "lightgbm", "--defaults")
    ratio = mine["loss"] / theirs["loss"]
    return {"loss": mine["loss"], "loss_over_lightgbm": ratio, "fit_seconds": mine["fit_seconds"]}


def main() -> None:
    pml, data = map(Path, sys.argv[1:3])
    names = sys.argv[3:] or ["row", *ACCURACY]
    if "row" in names:
        one_row()
    if rows := {name: accuracy(pml, data, name) for name in names if name != "row"}:
        table = pd.DataFrame(rows).T
        table.loc["geometric mean"] = np.exp(np.log(table).mean())
        print(table.round(3).to_string())


if __name__ == "__main__":
    main()
