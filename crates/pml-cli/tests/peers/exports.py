"""Exported files in ONNX Runtime, LightGBM and Treelite, against `pml predict`."""

import subprocess
import sys

import lightgbm
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import treelite
from desk import CRATES, RNG, pml, predict, probabilities, refusal, run_all, with_gaps

SAVED = CRATES / "pml-learn/tests/saved-models"
ROWS = 400
PLAIN = "--preset=plain --rounds=12 --leaves=8"


def table():
    seconds = pd.to_timedelta(RNG.integers(0, 10**8, ROWS), "s")
    frame = pd.DataFrame(
        {
            "area m²": with_gaps(RNG.uniform(20, 200, ROWS).round(1)),
            "rooms": RNG.integers(1, 6, ROWS).astype(float),
            "serial": 2.0**40 + RNG.integers(0, 9, ROWS),
            "kind": with_gaps(RNG.choice(["flat", "house", "Loft 東"], ROWS)),
            "town": with_gaps([f"town {at}" for at in RNG.integers(0, 20, ROWS)]),
            "street": [f"street {at}" for at in RNG.integers(0, 50, ROWS)],
            "listed": with_gaps(pd.Timestamp("2021-01-01") + seconds),
        }
    )
    score = frame["area m²"].fillna(0) / 60 + frame.rooms / 2 + frame.serial % 3 / 2
    for name in ["kind", "town", "street"]:
        score += np.sin(3.0 * frame[name].astype("category").cat.codes)
    score += frame.listed.dt.month.fillna(0) % 3 + frame.listed.dt.day_of_week.fillna(0) / 4
    return frame, score + frame.listed.dt.day.fillna(0) / 20 + RNG.normal(size=ROWS) / 4


def train(frame, target, flags):
    frame.assign(y=target).to_parquet("t.parquet")
    pml("train", "t.parquet", "--target=y", "--out=m", *flags.split())


def awkward(frame, thresholds=()):
    """With gaps, unseen levels, odd dates, and values on and beside each threshold."""
    changes = [(name, None) for name in frame]
    changes += [(name, "never seen") for name in ("kind", "town", "street")]
    days = ["1600-02-29", "1899-12-31 23:59:59.5", "1969-12-31", "2000-02-29", "2100-03-01"]
    changes += [("listed", pd.Timestamp(day)) for day in days]
    for name in frame.select_dtypes(float):
        changes += [(name, value) for value in (0.0, -5.0)]
        for cut in thresholds:
            if frame[name].min() <= cut <= frame[name].max():
                changes += [(name, np.nextafter(cut, to)) for to in (-np.inf, cut, np.inf)]
    changes = [(name, value) for name, value in changes if name in frame]
    rows = frame.sample(len(changes), replace=True, random_state=0).reset_index(drop=True)
    for row, (name, value) in enumerate(changes):
        rows.loc[row, name] = value
    return pd.concat([frame, rows], ignore_index=True)


def thresholds_in(graph):
    attributes = [own for node in graph.node for own in node.attribute]
    splits = [onnx.numpy_helper.to_array(own.t) for own in attributes if own.name == "nodes_splits"]
    return np.unique(np.concatenate([[], *splits]))[:: 1 + sum(map(len, splits)) // 500]


def onnx_of(model):
    pml("export", model, "--format=onnx", "--out=m.onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    return onnx.load("m.onnx").graph


def assert_onnx_agrees(rows, expected, tolerance):
    session = onnxruntime.InferenceSession("m.onnx")
    cells = {
        "tensor(double)": lambda own: pd.to_numeric(own, errors="coerce").to_numpy(float),
        "tensor(string)": lambda own: own.astype(object).fillna("").map(str).to_numpy(object),
        "tensor(int64)": lambda own: pd.to_datetime(own).to_numpy("datetime64[us]").view("i8"),
    }
    feeds = {own.name: cells[own.type](rows[own.name])[:, None] for own in session.get_inputs()}
    names = [own.name for own in session.get_outputs()]
    compared = 0
    for name, found in zip(names, session.run(None, feeds), strict=True):
        if name.startswith("probabilities"):
            wanted = expected.filter(regex="^p" + name.removeprefix("probabilities") + "_")
            np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance)
        elif found.dtype.kind == "f":
            scale = expected[name].abs().mean()
            np.testing.assert_allclose(found, expected[name], tolerance, tolerance * scale)
        else:
            assert list(found) == list(expected[name]), name
        compared += found.size
    assert compared == expected.drop(columns="outlier", errors="ignore").size


def assert_lightgbm_agrees(model, frame):
    pml("export", model, "--format=lightgbm", "--out=m.txt")
    booster = lightgbm.Booster(model_file="m.txt")
    splits = booster.trees_to_dataframe().query("decision_type == '<='")
    rows = awkward(frame, np.unique(splits.threshold.astype(float))[:200])
    expected = predict(model, rows)
    expected = probabilities(expected) if expected.shape[1] > 1 else expected.to_numpy()
    categories = rows.astype(dict.fromkeys(rows.select_dtypes("str"), "category"))
    found = booster.predict(categories).reshape(len(rows), -1)
    np.testing.assert_allclose(found, expected[:, -found.shape[1] :], 1e-10, 1e-12)

    codes = rows.copy()
    for name, levels in zip(rows.select_dtypes("str"), booster.pandas_categorical, strict=True):
        codes[name] = rows[name].map({level: at for at, level in enumerate(levels)}).astype(float)
    contributions = booster.predict(codes.to_numpy(), pred_contrib=True)
    sums = contributions.reshape(len(rows), found.shape[1], -1).sum(axis=2)
    raw = booster.predict(codes.to_numpy(), raw_score=True).reshape(sums.shape)
    np.testing.assert_allclose(sums, raw, 1e-8, 1e-8)
    # Treelite needs an objective, and none gives the plain shares of a forest's many classes.
    if "objective" not in booster.dump_model():
        return
    compiled = treelite.frontend.load_lightgbm_model("m.txt")
    scored = treelite.gtil.predict(compiled, codes.to_numpy()).reshape(found.shape)
    np.testing.assert_allclose(scored, found, 1e-6, 1e-6)


def check_a_workbook_with_no_options():
    pd.read_csv(CRATES / "../data/flats.csv", parse_dates=["listed"])[:300].to_excel("t.xlsx")
    pml("train", "t.xlsx", "--target=price", "--out=m")
    onnx_of("m")
    assert_onnx_agrees(pd.read_excel("t.xlsx"), predict("m", "t.xlsx"), 1e-12)


def check_the_example_of_the_manual():
    pml("train", CRATES / "../data/flats.csv", "--target=price", "--out=m", *PLAIN.split())
    pml("export", "m", "--format=onnx", "--out=flats.onnx")
    page = (CRATES / "../docs/export.md").read_text()
    example = page.split("```python")[1].split("```")[0]
    subprocess.run([sys.executable, "-c", example], check=True)


def check_onnx_of_each_kind_of_model():
    frame, score = table()
    two = np.where(score > score.median(), "yes", "no")
    three = np.digitize(score, score.quantile([0.3, 0.6])) * 10
    scalers = ["rooms=quantile_scaler", "serial=one_hot_encoder", "kind=one_hot_encoder"]
    cases = [
        (score, PLAIN),
        (score, PLAIN + "".join(f" --transformers={own}" for own in scalers)),
        (np.exp(score / 4), f"{PLAIN} --objective=gamma"),
        (score, f"{PLAIN} --quantile=0.4,0.5,0.6"),
        (two, f"{PLAIN} --positive=no --threshold=0.3"),
        (two == "yes", f"{PLAIN} --threshold=0.7"),
        (three, PLAIN),
        (three, "--model=forest --trees=5"),
        (score, "--model=linear"),
        (two, "--model=linear --calibrate"),
        (three, "--model=linear --preset=plain --l2=0.1"),
        (np.exp(score / 4), "--model=linear --objective=poisson --drop=serial"),
        (score, "--model=knn"),
        (three, "--model=knn --distance-weights"),
        (score, "--model=knn --learn-metric"),
        (score, "--model=mlp --epochs=3 --members=2"),
        (three, "--model=mlp --epochs=3 --members=2"),
        (two, "--model=mlp --preset=plain --epochs=2"),
        (score, "--preset=best --time-budget=5"),
        (three, "--preset=best --time-budget=5"),
    ]
    for target, flags in cases:
        print(flags, flush=True)
        train(frame, target, flags)
        rows = awkward(frame, thresholds_in(onnx_of("m")))
        has_networks = "mlp" in flags or "best" in flags
        assert_onnx_agrees(rows, predict("m", rows), 1e-5 if has_networks else 1e-10)


def check_onnx_of_each_saved_model():
    refused = {"bayes": "--model", "clustering": "--task", "embedding": "--task", "pca": "--pca"}
    with_text = ["best", "linear-gamma", "linear-softmax", "mlp-transformers"]
    refused |= dict.fromkeys(with_text, "free text; train with --drop")
    for model in sorted(file.parent for file in SAVED.glob("*/config.json")):
        # The first are no pipelines, and the rows of the other are text that only PML reads.
        if model.name.startswith(("nn-", "gbdt-time-zone")):
            continue
        print(model.name, flush=True)
        if model.name in refused:
            assert refused[model.name] in refusal("export", model, "--format=onnx", "--out=m.onnx")
            continue
        rows = pd.read_csv(model / "rows.csv", keep_default_na=False)
        onnx_of(model)
        assert_onnx_agrees(rows, predict(model, model / "rows.csv"), 1e-5)


def check_the_calendar_of_every_day():
    days = pd.date_range("1896-01-01", "2104-12-31", freq="25h", unit="us")
    rows = pd.DataFrame({"listed": days})
    # Each part changes the target, so the trees ask about all of them.
    parts = [days.year % 8, days.month, days.day, days.day_of_week, days.day_of_year, days.hour]
    train(rows, sum(np.sin(own * 2.0) for own in parts), "--preset=plain --rounds=30")
    onnx_of("m")
    assert_onnx_agrees(rows, predict("m", rows), 1e-12)


def check_lightgbm_of_each_kind_of_forest():
    frame, score = table()
    frame = frame.drop(columns="listed").fillna({"town": "town 0"})
    two = np.where(score > score.median(), "yes", "no")
    three = np.digitize(score, score.quantile([0.3, 0.6]))
    cases = [
        (score, "--max-trees=60"),
        (np.exp(score / 4), f"{PLAIN} --objective=poisson"),
        (two, "--max-trees=60 --calibrate"),
        (three, PLAIN),
        (three, "--max-trees=60"),
        (score, "--model=forest --trees=5"),
        (three, "--model=forest --trees=5 --calibrate=false"),
    ]
    for target, flags in cases:
        print(flags, flush=True)
        train(frame, target, flags)
        assert_lightgbm_agrees("m", frame)


def check_what_is_refused_names_a_setting_that_works():
    frame, score = table()
    train(frame, score, PLAIN + " --drop=town")
    message = refusal("export", "m", "--format=lightgbm", "--out=m.txt")
    assert 'column "listed"' in message and "--drop" in message, message
    frame = frame.drop(columns="listed")
    train(frame, score + 5 * frame.town.isna(), PLAIN)
    message = refusal("export", "m", "--format=lightgbm", "--out=m.txt")
    assert 'column "town"' in message and "COL=ordinal_encoder" in message, message
    train(frame, score + 5 * frame.town.isna(), PLAIN + " --transformers=town=ordinal_encoder")
    assert_lightgbm_agrees("m", frame)


run_all(globals())
