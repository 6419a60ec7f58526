"""Running the `pml` that the first argument names, in a scratch folder."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

PML = os.path.abspath(sys.argv[1])
CRATES = Path(__file__).resolve().parents[3]
RNG = np.random.default_rng(11)


def pml(*words):
    done = subprocess.run([PML, *map(str, words)], check=False, capture_output=True, text=True)
    assert done.returncode == 0, f"pml {words}: {done.stderr}"
    return done.stderr


def refusal(*words):
    done = subprocess.run([PML, *map(str, words)], check=False, capture_output=True, text=True)
    assert done.returncode in (1, 2), f"pml {words} ended with {done.returncode}"
    return done.stderr


def predict(model, rows, *flags):
    if isinstance(rows, pd.DataFrame):
        rows.to_parquet("rows.parquet")
        rows = "rows.parquet"
    pml("predict", model, rows, "--out", "predicted.parquet", *flags)
    return pd.read_parquet("predicted.parquet")


def probabilities(predicted):
    return predicted.filter(regex="^p_").to_numpy()


def with_gaps(values, share=0.1):
    return pd.Series(values).mask(RNG.random(len(values)) < share)


def run_all(names):
    """Runs each function among `names` that starts with `check_`, or that an argument names."""
    for name, check in list(names.items()):
        if name.startswith("check_") and name in (sys.argv[2:] or names):
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                check()
                os.chdir(CRATES)
            print(name, "passed", flush=True)
