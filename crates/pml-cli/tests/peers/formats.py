"""Files as pandas, Polars, PyArrow, openpyxl and scikit-learn write and read them."""

import datetime
import gzip
import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import scipy.sparse
from desk import RNG, pml, predict, refusal, run_all, with_gaps
from sklearn.datasets import dump_svmlight_file

ROWS = 200


def table():
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(RNG.integers(0, 700, ROWS), "D")
    frame = pd.DataFrame(
        {
            "area": with_gaps(RNG.uniform(20, 200, ROWS).round(3)),
            "rooms": RNG.integers(1, 6, ROWS),
            "lift": RNG.random(ROWS) < 0.5,
            "listed": days.date,
            "seen": days + pd.to_timedelta(RNG.integers(1, 86_400, ROWS), "s"),
            "zip": RNG.choice(["01067", "10115", "80331"], ROWS),
            "place.city": with_gaps(RNG.choice(["Köln", 'the "Ort", am See', "東京"], ROWS)),
        }
    )
    return frame.assign(price=(frame.area.fillna(50) * frame.rooms).round(2) + 0.005)


def model_of(path, *flags, target="price"):
    pml("train", path, "--target", target, "--out", "m", "--preset=plain", "--rounds=5", *flags)
    return [file.read_bytes() for file in sorted(Path("m").rglob("*.*"))]


def check_every_format_gives_the_same_model():
    frame = table()
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("t.parquet")
    frame.to_excel("t.xlsx", index=False, engine="openpyxl")
    frame.to_excel("titled.xlsx", index=False, startrow=3, startcol=1, engine="openpyxl")
    titled = openpyxl.load_workbook("titled.xlsx")
    titled.active["B1"] = "Flats in 2024"
    titled.save("titled.xlsx")
    frame.to_excel("t.ods", index=False, engine="odf")
    for codec in ["lz4", "zstd", "uncompressed"]:
        frame.to_feather(f"{codec}.feather", compression=codec, chunksize=64)
    polars = pl.from_pandas(frame)
    polars.write_ipc("polars.arrow")
    polars.write_ipc_stream("polars.arrows")
    polars.write_ndjson("polars.jsonl")
    polars.write_json("polars.json")
    records = frame.astype({"listed": str, "seen": str}).to_dict("records")
    for record in records:
        price = record.pop("price")
        record |= {"place": {"city": record.pop("place.city")}, "price": price}
    Path("nested.json").write_text(json.dumps(records, indent=2), encoding="utf-16")
    lines = "".join(json.dumps(record) + "\r\n" for record in records)
    Path("nested.jsonl.gz").write_bytes(gzip.compress(lines.encode("utf-8-sig")))
    with pa.output_stream("t.csv.zst", compression="zstd") as packed:
        packed.write(Path("t.csv").read_bytes())
    with zipfile.ZipFile("t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("t.csv", "export/t.csv")
        archive.writestr("__MACOSX/export/._t.csv", "x")

    files = sorted(Path().glob("*.*"))
    assert len(files) == 16
    expected = model_of("t.csv")
    predicted = predict("m", "t.csv")
    Path("predicted.parquet").unlink()
    for file in files:
        assert model_of(file) == expected, file
        pd.testing.assert_frame_equal(predict("m", file), predicted, obj=str(file))


def check_partitions_are_columns():
    frame = table()[["area", "price", "rooms", "place.city"]].fillna({"place.city": "a/b=c"})
    frame = frame[frame["place.city"].isin(["a/b=c", 'the "Ort", am See'])]
    frame = frame.sort_values(["rooms", "place.city"])
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("arrow", partition_cols=["rooms", "place.city"], index=False)
    pl.from_pandas(frame).write_parquet("polars", partition_by=["rooms", "place.city"])
    expected = model_of("t.csv")
    assert model_of("arrow") == model_of("polars") == model_of("arrow/*/*/*") == expected
    one = predict("m", "arrow/rooms=2", "--keep", "rooms")
    assert set(one.rooms) == {"2"}
    assert list(one.prediction) == list(predict("m", frame[frame.rooms == 2]).prediction)


def check_libsvm_is_its_matrix():
    x = scipy.sparse.random(ROWS, 6, 0.4, rng=RNG).toarray().round(3)
    y = RNG.integers(0, 4, ROWS)
    queries = np.arange(ROWS) // 10
    dump_svmlight_file(x, y, "t.svm", zero_based=False, query_id=queries, comment="flats")
    columns = {f"f{at + 1}": own for at, own in enumerate(x.T)}
    pd.DataFrame({"label": y, "qid": queries, **columns}).to_csv("t.csv", index=False)
    flags = ["--task=ranking", "--query=qid"]
    assert model_of("t.svm", *flags, target="label") == model_of("t.csv", *flags, target="label")

    wide = scipy.sparse.random(3000, 20_000, 0.001, "csr", rng=RNG).tolil()
    wide[:, 7] = (y := RNG.integers(0, 2, 3000))[:, None]
    Path("parts").mkdir()
    dump_svmlight_file(wide[:2000].tocsr(), y[:2000], "parts/0.libsvm")
    dump_svmlight_file(wide[2000:, :19_000].tocsr(), y[2000:], "parts/1.libsvm")
    dump_svmlight_file(wide[:50, :100].tocsr(), y[:50], "narrow.svm")
    model_of("parts", "--valid=narrow.svm", target="label")
    assert list(predict("m", "narrow.svm").prediction) == list(y[:50])


def check_cells_that_only_workbooks_have():
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    book.active.title = "Empty"
    book.create_sheet("Secret").append(["hidden"])
    book["Secret"].sheet_state = "hidden"
    sheet = book.create_sheet("Data")
    sheet.append(["ratio", "typed", "at", "took", "day", "twice"])
    for row, ratio in enumerate([1.234, "#DIV/0!", 2.345]):
        took = datetime.timedelta(hours=30, seconds=row)
        day = datetime.date(2024, 2, 29)
        sheet.append([ratio, f"{row},5", datetime.time(14, 35), took, day, f"=A{row + 2}*2"])
    book.create_sheet("Notes").append(["note"])
    book.save("t.xlsx")

    warnings = pml("split", "t.xlsx", "--train=a.parquet", "--test=b.parquet", "--test-share=0.3")
    for part in ['"Data" was read, and not ["Notes"]', "#DIV/0!", "3 formulas"]:
        assert part in warnings, warnings
    read = pd.concat(map(pd.read_parquet, ["a.parquet", "b.parquet"])).sort_values("typed")
    np.testing.assert_equal(read.ratio.to_numpy(), [1.234, np.nan, 2.345])
    assert list(read.typed) == [0.5, 1.5, 2.5] and set(read["at"]) == {52_500}
    assert list(read.took) == [108_000, 108_001, 108_002] and set(read.day) == {day}
    pml("inspect", "t.xlsx", "--sheet", "notes")
    assert 'did you mean "Data"' in refusal("inspect", "t.xlsx", "--sheet", "Dta")

    sheet["XFD1048576"] = 1
    book.save("stray.xlsx")
    assert "row 1048576" in refusal("inspect", "stray.xlsx")


def check_a_cell_like_a_decimal_comma_changes_no_other_column():
    book = openpyxl.Workbook()
    book.active.append(["size", "typed", "note"])
    for row in [[1.5, "1.250", "1,2"], [2.5, "2.500", "#N/A"], ["XL", "3.125", "late"]]:
        book.active.append(row)
    book.save("t.xlsx")
    pml("split", "t.xlsx", "--train=a.parquet", "--test=b.parquet", "--test-share=0.3")
    read = pd.concat(map(pd.read_parquet, ["a.parquet", "b.parquet"])).sort_values("typed")
    assert list(read.typed) == [1.25, 2.5, 3.125] and list(read["size"]) == ["1.5", "2.5", "XL"]
    assert list(read.note.isna()) == [False, True, False]


def check_a_split_keeps_time_zones():
    times = pd.date_range("2024-03-01", periods=40, freq="13h", tz="America/New_York")
    pd.DataFrame({"at": times}).to_feather("t.arrow")
    readers = {"parquet": pd.read_parquet, "arrow": pd.read_feather, "csv": pd.read_csv}
    readers["jsonl"] = lambda path: pd.read_json(path, lines=True, dtype=False)
    for ending, read in readers.items():
        pml("split", "t.arrow", f"--train=a.{ending}", f"--test=b.{ending}", "--by-time=at")
        found = [pd.Timestamp(own).isoformat() for own in read(f"a.{ending}")["at"]]
        assert found == [own.isoformat() for own in times[:32]], ending
    assert "plain CSV" in pml("split", "t.arrow", "--train=a.xlsx", "--test=b.csv")


def check_no_format_inflates_past_the_limit():
    frame = pd.DataFrame({"a": np.zeros(20_000), "b": "text"})
    frame.to_excel("t.xlsx", index=False, engine="openpyxl")
    frame.to_feather("t.feather")
    for name in ["t.csv.zip", "t.csv.gz"]:
        frame.to_csv(name, index=False)
    frame.to_json("t.jsonl.gz", orient="records", lines=True)
    Path("t.svm.gz").write_bytes(gzip.compress(b"1 1:2\n" * 20_000))
    with pa.output_stream("t.csv.zst", compression="zstd") as packed:
        packed.write(frame.to_csv().encode())
    for file in Path().iterdir():
        assert "max_inflated_bytes" in refusal("inspect", file, "--max-inflated-bytes=50000"), file
        pml("inspect", file)


def check_others_read_the_predictions():
    table().to_csv("t.csv", index=False)
    model_of("t.csv", "--drop-missing-target", target="place.city")
    expected = predict("m", "t.csv", "--keep=zip")
    for name in ["p.jsonl", "p.json", "p.arrow"]:
        pml("predict", "m", "t.csv", "--keep=zip", "--out", name)
    records = expected.to_dict("records")
    assert [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()] == records
    assert json.loads(Path("p.json").read_text()) == records
    assert pyarrow.feather.read_table("p.arrow").to_pylist() == records


run_all(globals())
