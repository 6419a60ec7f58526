"""However the rows are held, they give the same model."""

import datetime
import decimal
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pml_learn as pml
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

QUICK = {"preset": "plain", "rounds": 10}


def roles(model):
    return {column["name"]: column["role"] for column in model.describe()["columns"]}


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.set_index(frame.index[::-1].rename("place") * 7),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype({"district": "category"}),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
        lambda frame: pa.Table.from_pandas(frame.set_index(frame.index[::-1] * 7 + 0.5)),
        lambda frame: pa.Table.from_batches(pa.table(frame).to_batches(100)),
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        duckdb.from_df,
    ],
)
def test_a_frame_gives_the_model_of_the_command(convert, flats, command, tmp_path):
    flats = flats.dropna().astype({"built": int})
    flats["listed"] = pd.to_datetime(flats.listed).dt.date
    flats.to_csv(tmp_path / "flats.csv", index=False)
    flags = ["--target", "price", "--preset", "plain", "--rounds", 10]
    command("train", tmp_path / "flats.csv", *flags, "--out", tmp_path / "model")
    expected = pml.load(tmp_path / "model")
    model = pml.train(convert(flats), "price", **QUICK)
    assert roles(model) == roles(expected)
    wanted = expected.predict(tmp_path / "flats.csv")
    assert np.array_equal(model.predict(convert(flats)), wanted)
    assert np.array_equal(expected.predict(convert(flats)), wanted)


def test_with_no_settings_the_saved_bytes_are_the_same(penguins, command, tmp_path):
    penguins.to_parquet(tmp_path / "rows.parquet")
    command("train", tmp_path / "rows.parquet", "--target", "species", "--out", tmp_path / "model")
    wanted = pml.load(tmp_path / "model").fingerprint
    assert pml.train(penguins, "species").fingerprint == wanted
    assert pml.train(tmp_path / "rows.parquet", "species", threads=1).fingerprint == wanted


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: x.astype(">f8"),
        lambda x: x.astype(np.longdouble),
        lambda x: np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape),
        lambda x: x.astype(object),
        lambda x: x.tolist(),
        lambda x: np.ma.array(np.nan_to_num(x), mask=np.isnan(x)),
    ],
)
def test_a_matrix_may_have_any_layout(layout, numbers):
    x, y = numbers
    x[::9, 0] = np.nan
    expected = pml.train(x, y, **QUICK)
    model = pml.train(layout(x), y, **QUICK)
    assert model.fingerprint == expected.fingerprint
    assert np.array_equal(model.predict(layout(x)), expected.predict(x))


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "u8", "f2", "f4"])
def test_a_matrix_may_have_any_type_of_number(dtype, numbers):
    x, y = np.abs(numbers[0] * 20).round(), numbers[1]
    wanted = pml.train(x, y, **QUICK).predict(x)
    assert np.array_equal(pml.train(x.astype(dtype), y, **QUICK).predict(x.astype(dtype)), wanted)


def test_one_row_scores_as_in_a_table(penguins, numbers):
    model = pml.train(penguins, "species", **QUICK)
    wanted = model.predict_proba(penguins)
    for at in (0, 3, 200):
        assert np.array_equal(model.predict_proba(penguins.iloc[[at]]), wanted[[at]])
        assert np.array_equal(model.predict_proba(penguins.iloc[at].to_dict()), wanted[[at]])
    x, y = numbers
    model = pml.train(x, y, **QUICK)
    assert model.predict(x[5:6]) == model.predict(x)[5]
    assert model.predict(x[:0]).shape == (0,)
    with pytest.raises(pml.DataError, match="3 columns, and the model 4"):
        model.predict(x[:, 1:])


def test_names_need_not_be_strings(numbers):
    frame = pd.DataFrame(np.column_stack(numbers), columns=[0, 1.5, ("a", "b"), "c", 4])
    model = pml.train(frame, 4, drop=0, **QUICK)
    assert model.columns == ["1.5", "('a', 'b')", "c"]
    assert np.array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(frame))


def test_times_keep_their_zone():
    utc = pd.date_range("2025-03-20", periods=600, freq="h", tz="UTC")
    frame = pd.DataFrame({"at": utc.tz_convert("Europe/Berlin")})
    frame["open"] = frame["at"].dt.hour.between(9, 16)
    model = pml.train(frame, "open", preset="plain")
    assert model.predict(frame).dtype == bool
    for rows in (frame, pl.from_pandas(frame), frame.to_dict("records"), frame.astype(object)):
        assert np.array_equal(model.predict(rows), frame.open)


def test_the_types_of_pandas_get_their_roles(numbers):
    x, y = numbers
    count = len(y)
    frame = pd.DataFrame(
        {
            "shop": pd.Categorical(np.arange(count) % 7 * 100),
            "grade": pd.Categorical(np.arange(count) % 3, ordered=True),
            "mixed": pd.Categorical([1, "a", None, "b"] * (count // 4)),
            "amount": [decimal.Decimal(f"{value:.2f}") for value in x[:, 0]],
            "wait": pd.to_timedelta(x[:, 1], unit="h"),
            "day": [datetime.date(2025, 1, 1 + at % 28) for at in range(count)],
            "when": pd.to_datetime(["2025-01-01", None, "2025-02-01", "2025-03-09"] * (count // 4)),
            "flag": pd.array([True, None, False, True] * (count // 4), "boolean"),
            "tags": [["a"]] * count,
        }
    )
    found = roles(pml.train(frame, y, drop="tags", **QUICK))
    assert found == {
        **dict.fromkeys(["shop", "mixed"], "category"),
        **dict.fromkeys(["grade", "amount", "wait", "flag"], "number"),
        **dict.fromkeys(["day", "when"], "date"),
    }


@pytest.mark.parametrize("model", ["gbdt", "linear"])
def test_a_sparse_matrix_stays_sparse(model):
    # Dense, it would be past the limit that the network below meets.
    rng = np.random.default_rng(1)
    noise = sparse.random_array((60_000, 5_000), density=1e-4, rng=rng)
    signal = rng.random((60_000, 1)) * (rng.random((60_000, 1)) < 0.1)
    x = sparse.hstack([noise, signal]).tocsr()
    y = signal[:, 0] * 5
    settings = {"rounds": 60} if model == "gbdt" else {}
    fitted = pml.train(x, y, model=model, preset="plain", **settings)
    predicted = fitted.predict(x)
    assert np.abs(predicted - y).mean() < 0.02
    assert np.allclose(fitted.predict(x[:50].toarray()), predicted[:50], rtol=0, atol=1e-12)
    with pytest.raises(pml.LimitError, match="sparse columns dense"):
        pml.train(x, y, model="mlp")


@pytest.mark.parametrize("model", ["gbdt", "linear", "forest", "knn"])
def test_a_small_sparse_matrix_suits_any_model(model, numbers):
    x, y = numbers
    x[np.abs(x) < 1] = 0
    fitted = pml.train(sparse.coo_matrix(x), y, model=model)
    assert np.corrcoef(fitted.predict(sparse.csc_array(x)), y)[0, 1] > 0.75
    assert np.allclose(fitted.predict(sparse.csr_matrix(x)), fitted.predict(x))


def test_pandas_needs_no_pyarrow(root, penguins):
    script = """
import sys
sys.modules["pyarrow"] = None
import pandas, pml_learn
frame = pandas.read_csv(sys.argv[1]).astype({"island": "category", "year": "Int64"})
print(pml_learn.train(frame, "species", preset="plain", rounds=10).fingerprint)
"""
    words = [sys.executable, "-c", script, root / "data/penguins.csv"]
    printed = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert printed.strip() == pml.train(penguins, "species", **QUICK).fingerprint
