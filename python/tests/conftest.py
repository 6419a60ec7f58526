import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def command():
    """Runs the `pml` that PML_COMMAND names, and gives what it printed."""

    def run(*words):
        words = [os.environ["PML_COMMAND"], *map(str, words)]
        return subprocess.run(words, check=True, capture_output=True, text=True).stdout

    return run


@pytest.fixture
def penguins(root):
    return pd.read_csv(root / "data/penguins.csv")


@pytest.fixture
def flats(root):
    return pd.read_csv(root / "data/flats.csv")


@pytest.fixture
def numbers():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((400, 4))
    return x, x[:, 0] * 3 + x[:, 1] ** 2 + rng.standard_normal(400) / 10
