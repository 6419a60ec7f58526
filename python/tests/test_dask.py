"""On a real local cluster."""

import os
import threading
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pml_learn as pml
import pml_learn.dask
import pytest
from distributed import Client, LocalCluster

SETTINGS = {"rounds": 3, "leaves": 8}


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=3, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def large():
    """Wide and long enough that no worker gets all of it."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((70_000, 128), np.float32)).add_prefix("x")
    frame["town"] = pd.array(rng.choice([f"town {at}" for at in range(50)], len(frame)), "string")
    frame["y"] = frame.x0 + frame.town.str.len() + rng.random(len(frame))
    return frame


def cut(frame, *ends):
    bounds = zip([0, *ends], [*ends, len(frame)], strict=True)
    return dd.from_map(
        lambda part: part, [frame.iloc[start:end] for start, end in bounds], meta=frame[:0]
    )


@pytest.mark.parametrize("ends", [(), (10, 10, 23_000, 23_001, 50_000), (35_000, 69_990)])
def test_the_model_is_that_of_one_machine(ends, client, large):
    wanted = pml.train(large, "y", **SETTINGS).fingerprint
    assert pml.dask.train(client, cut(large, *ends), "y", **SETTINGS).fingerprint == wanted


def test_partitions_stay_on_the_worker_that_read_them(client, large, tmp_path):
    def received(dask_worker):
        return sum(entry["total"] for entry in dask_worker.transfer_incoming_log)

    dd.from_pandas(large, npartitions=9).to_parquet(tmp_path)
    wanted = pml.train(large, "y", **SETTINGS).fingerprint
    before = sum(client.run(received).values())
    assert pml.dask.train(client, dd.read_parquet(tmp_path), "y", **SETTINGS).fingerprint == wanted
    assert sum(client.run(received).values()) - before < 100_000
    persisted = dd.read_parquet(tmp_path).persist()
    assert pml.dask.train(client, persisted, "y", **SETTINGS).fingerprint == wanted


def test_a_small_table_and_its_predictions(client, penguins):
    parts = dd.from_pandas(penguins, npartitions=5)
    model = pml.dask.train(client, parts, target="species", **SETTINGS)
    assert model.fingerprint == pml.train(penguins, "species", **SETTINGS).fingerprint
    assert list(pml.dask.predict(model, parts).compute()) == list(model.predict(penguins))
    assert "Failed" not in str(client.get_worker_logs())


def test_a_bad_row_is_named_in_the_whole_table(client, large):
    frame = large.assign(y=large.y.mask(large.index == 60_000))
    with pytest.raises(pml.DataError) as raised:
        pml.dask.train(client, cut(frame, 20_000, 45_000), "y", **SETTINGS)
    assert (raised.value.row, raised.value.column) == (60_001, "y")


def test_a_lost_worker_is_an_error(client, large):
    def has_links(dask_worker):
        meshes = [own for name, own in dask_worker.extensions.items() if name.startswith("pml-")]
        return os.getpid() if meshes and meshes[0].links else None

    def kill_one():
        while not all(processes := list(client.run(has_links).values())):
            time.sleep(0.05)
        os.kill(processes[-1], 9)

    threading.Thread(target=kill_one, daemon=True).start()
    with pytest.raises(pml.Error, match="lost"):
        pml.dask.train(client, cut(large, 23_000, 46_000), "y", preset="plain", rounds=100_000)
    client.wait_for_workers(3)
    assert pml.dask.train(client, cut(large[:300], 100), "y", **SETTINGS).describe()["rows"] == 300
