"""Each command has its function, with the same results."""

import json
import pickle

import numpy as np
import pandas as pd
import pml_learn as pml
import polars as pl
import pytest


@pytest.fixture(scope="module")
def saved(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    pml.train(root / "data/campaign.csv", "bought", rounds=30).save(folder)
    return folder


@pytest.fixture
def path(root):
    return root / "data/campaign.csv"


def untimed(text):
    figures = json.loads(text) if isinstance(text, str) else text
    return {name: own for name, own in figures.items() if not name.endswith("seconds")}


def test_scoring(saved, path, command, tmp_path):
    model = pml.load(saved).with_options(interval=0.9).with_options(threshold=0.2)
    frame = pd.read_csv(path).iloc[::-1]
    flags = ["--interval", 0.9, "--threshold", 0.2]
    command("predict", saved, path, *flags, "--keep", "age", "--out", tmp_path / "theirs.csv")
    model.predict_files(path, tmp_path / "ours.csv", keep="age")
    assert (tmp_path / "ours.csv").read_text() == (tmp_path / "theirs.csv").read_text()
    wanted = pd.read_csv(tmp_path / "theirs.csv").drop(columns="age")
    pd.testing.assert_frame_equal(model.predict_table(frame), wanted.iloc[::-1], check_exact=True)
    assert model.predict_table(pl.from_pandas(frame))["set"].to_list() == list(wanted.set[::-1])
    assert list(pickle.loads(pickle.dumps(model)).predict(path)) == list(wanted.prediction)
    assert np.array_equal(model.predict_proba(path), wanted[["p_no", "p_yes"]])
    with pytest.raises(pml.SettingError, match="would replace an input"):
        model.predict_files(tmp_path / "ours.csv", tmp_path / "ours.csv")


@pytest.mark.parametrize("top", [None, 2])
def test_explaining(top, saved, path, command, tmp_path):
    command(
        "explain", saved, path, "--out", tmp_path / "theirs.csv", *(["--top", top] if top else [])
    )
    pml.load(saved).explain_files(path, tmp_path / "ours.csv", top=top)
    assert (tmp_path / "ours.csv").read_text() == (tmp_path / "theirs.csv").read_text()
    found = pml.load(saved).explain(pd.read_csv(path), top=top)
    wanted = pd.read_csv(tmp_path / "theirs.csv")
    assert list(found) == list(wanted)
    assert np.allclose(found.iloc[:, -1], wanted.iloc[:, -1])


def test_assessing(saved, path, command):
    model = pml.load(saved)
    flags = ["--by", "channel", "--cost", "fp=1,fn=5", "--importance", "--json"]
    scores = untimed(command("eval", saved, path, *flags))
    drift = json.loads(command("drift", saved, path, "--json"))
    for rows in (path, pd.read_csv(path)):
        found = model.evaluate(rows, by="channel", cost={"fp": 1, "fn": 5}, importance=True)
        assert untimed(found) == scores
        assert model.evaluate(rows)["log_loss"] == scores["log_loss"]
        assert model.drift(rows) == drift
        assert "Confusion matrix" in model.report(rows).html
        poor = pml.train(rows, "bought", preset="plain", rounds=1)
        assert "good" in pml.compare({"poor": poor, "good": model}, rows)["verdict"]
    assert model.describe().items() <= json.loads(command("inspect", saved, "--json")).items()
    assert pml.inspect(path) == untimed(command("inspect", path, "--json"))
    tensors = saved / "transformers.safetensors"
    assert pml.inspect(tensors) == json.loads(command("inspect", tensors, "--json"))


def test_exporting(saved, command, tmp_path):
    command("export", saved, "--format", "onnx", "--out", tmp_path / "theirs")
    with pytest.warns(pml.Warning, match="as strings"):
        pml.load(saved).export(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()


def test_approximate_explanations_say_so(penguins):
    model = pml.train(penguins, "species", model="mlp", preset="plain", epochs=1)
    with pytest.warns(pml.Warning, match="approximate"):
        model.explain(penguins[:2])


def test_splitting(path, command, tmp_path):
    command(
        "split",
        path,
        "--train",
        tmp_path / "a.csv",
        "--test",
        tmp_path / "b.csv",
        "--stratify",
        "bought",
    )
    rows = pml.split(path, tmp_path / "c.csv", tmp_path / "d.csv", stratify="bought")
    assert (tmp_path / "d.csv").read_text() == (tmp_path / "b.csv").read_text()
    assert rows == tuple(len(pd.read_csv(tmp_path / name)) for name in ("a.csv", "b.csv"))


def test_cross_validation_and_tuning(penguins, root, command):
    flags = ["--target", "species", "--cv", 3, "--preset", "plain", "--rounds", 5, "--json"]
    wanted = json.loads(command("train", root / "data/penguins.csv", *flags))["cv"]
    folds = pml.cross_validate(penguins, "species", 3, preset="plain", rounds=5)
    assert folds.scores["log_loss"] == wanted["log_loss"]
    assert len(folds.predictions) == len(penguins)
    tuned = pml.tune(penguins, "species", trials=3, space={"leaves": [2, 4, 8]}, rounds=10)
    assert len(tuned.trials) == 3
    assert pml.train(penguins, "species", **tuned.settings).fingerprint == tuned.model.fingerprint


def test_validation_rows_weights_and_a_start(numbers):
    x, y = numbers
    first = pml.train(x[:300], y[:300], valid=(x[300:], y[300:]), weight=np.ones(300), rounds=5)
    assert first.describe()["validation"]["rows"] == 100
    more = pml.train(x, y, start=first, rounds=20)
    assert more.describe()["trees"] == first.describe()["trees"] + 20


def test_the_other_tasks(penguins, root):
    measures = penguins.dropna().drop(columns="species")
    assert set(pml.train(measures, clusters=3).predict(measures)) == {0, 1, 2}
    assert pml.train(measures, components=2).predict(measures).shape == (len(measures), 2)
    assert pml.train(measures, task="anomaly").predict(measures).shape == (len(measures),)
    both = pml.train(measures, ["sex", "body_mass_g"], preset="plain")
    assert (both.predict(measures)[:, 0] == measures.sex).mean() > 0.95
    assert both.evaluate(measures, "sex")["accuracy"] > 0.95
    ranker = pml.train(root / "data/searches.csv", "response", query="search", preset="plain")
    assert ranker.evaluate(root / "data/searches.csv")["ndcg"] > 0.9
