//! Parquet from other tools, and damaged.

use crate::{assert_mentions, read, read_with, show};
use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use pml_frame::{
    Batches, DataFrame, Dataset, FitOptions, ParquetWriter, Preprocessor, ReadOptions, Role,
};
use pml_tensor::Rng;
use std::sync::Arc;

fn fixture(tool: &str) -> String {
    format!("{}/tests/fixtures/{tool}.parquet", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn written(frame: &DataFrame) -> Vec<u8> {
    let mut writer = ParquetWriter::new(Vec::new());
    writer.write(&frame.head(1)).unwrap();
    writer.write(&frame.slice(1..frame.rows())).unwrap();
    writer.finish().unwrap()
}

#[test]
fn reads_what_other_tools_write() {
    for tool in ["pandas", "polars", "duckdb", "int96", "views"] {
        let data = Dataset::from_csv(fixture(tool));
        if tool == "polars" && !cfg!(feature = "zstd") {
            assert_mentions(data.unwrap_err(), &["feature `zstd`"]);
            continue;
        }
        let data = data.unwrap();
        let names = ["count", "price", "city", "paid", "day", "until"];
        let expected = [
            "integer: 1||-3",
            "float: 19.99|0.07|",
            "text: Oslo||Zürich",
            "boolean: true|false|",
            "date: 2024-02-29|1969-12-31|",
            "timestamp: 2024-01-31T12:30:00||9999-12-31T00:00:00",
        ];
        assert_eq!(names.map(|name| show(&data, name)), expected, "{tool}");
        let options = ReadOptions::new().with_columns(names).with_batch_bytes(1);
        let rows =
            Batches::open(&[fixture(tool)], &options).unwrap().map(|b| b.unwrap().into_frame());
        assert_eq!(
            DataFrame::stack(&rows.collect::<Vec<_>>()).unwrap(),
            data.frame().select(&names).unwrap()
        );
    }
}

#[test]
fn a_nested_column_is_refused_only_when_it_is_used() {
    let data = Dataset::from_csv(fixture("duckdb")).unwrap();
    let target = pml_model::Target::numbers(vec![1.0, 2.0, 3.0]).unwrap();
    let fit = |options| Preprocessor::fit(&data, &data.feature_names(), &target, &options);
    assert_mentions(fit(FitOptions::new()).unwrap_err(), &["\"tags\"", "nested"]);
    assert!(fit(FitOptions::new().with_role("tags", Role::Ignored)).is_ok());
}

#[test]
fn a_table_without_rows_keeps_its_columns() {
    let frame = read("a,b\n1,x\n").frame().head(0);
    assert_eq!(read(written(&frame)).frame(), &frame);
}

#[test]
fn a_page_that_claims_two_gigabytes_is_refused_before_they_are_reserved() {
    let mut file = written(read("a\n1\n2\n").frame());
    // The first page's uncompressed size follows the magic bytes, the page type and a field tag.
    file.splice(7..8, [0xfe, 0xff, 0xff, 0xff, 0x0f]);
    assert_mentions(read_with(file, &ReadOptions::new()).unwrap_err(), &["impossible size"]);
}

#[test]
fn damage_is_an_error_and_never_a_panic() {
    let intact = std::fs::read(fixture("duckdb")).unwrap();
    let mut rng = Rng::new(1);
    assert_mentions(
        read_with(&intact[..intact.len() / 2], &ReadOptions::new()).unwrap_err(),
        &["damaged"],
    );
    let refused = (0..1000).filter(|_| {
        let mut damaged = intact.clone();
        damaged[rng.below(intact.len())] = rng.next_u64() as u8;
        read_with(damaged, &ReadOptions::new()).map(|data| data.frame().describe()).is_err()
    });
    assert!(refused.count() > 100);
}

/// A file with the column `x`, in row groups of two rows.
fn file_of(array: impl Array + 'static) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter([("x", Arc::new(array) as ArrayRef)]).unwrap();
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(2)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn durations_and_times_of_day_are_seconds_in_any_unit() {
    for file in [
        file_of(DurationSecondArray::from(vec![10, 300])),
        file_of(DurationMillisecondArray::from(vec![10_000, 300_000])),
        file_of(DurationMicrosecondArray::from(vec![10_000_000, 300_000_000])),
        file_of(DurationNanosecondArray::from(vec![10_000_000_000, 300_000_000_000])),
        file_of(Time32MillisecondArray::from(vec![10_000, 300_000])),
        file_of(Time64MicrosecondArray::from(vec![10_000_000, 300_000_000])),
        file_of(Time64NanosecondArray::from(vec![10_000_000_000, 300_000_000_000])),
    ] {
        assert_eq!(show(&read(file), "x"), "float: 10.0|300.0");
    }
}

#[test]
fn binary_columns_are_text_if_they_hold_utf8() {
    let text = file_of(BinaryArray::from(vec!["Köln".as_bytes(), b"Pau", b"Oslo"]));
    assert_eq!(show(&read(text), "x"), "text: Köln|Pau|Oslo");
    let bytes = read(file_of(BinaryArray::from(vec![&b"a"[..], b"b", b"\xff\xfe"])));
    assert_eq!(bytes.column("x").unwrap().column_type().to_string(), "unsupported");
}

#[test]
fn enums_are_text() {
    let schema = "message m { required binary x (ENUM); }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let mut writer =
        parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema.into(), Arc::default())
            .unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let cells = column.typed::<parquet::data_type::ByteArrayType>();
    cells.write_batch(&["RED".into(), "BLUE".into()], None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    assert_eq!(show(&read(writer.into_inner().unwrap()), "x"), "text: RED|BLUE");
}

#[test]
fn one_huge_integer_gives_every_row_group_its_type() {
    let huge = Decimal128Array::from(vec![1, 2, 3, u64::MAX.into()]);
    for file in [
        file_of(UInt64Array::from(vec![1, 2, 3, u64::MAX])),
        file_of(huge.with_precision_and_scale(38, 0).unwrap()),
    ] {
        let whole = read(&file);
        assert_eq!(show(&whole, "x"), "text: 1|2|3|18446744073709551615");
        let path = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&path, file).unwrap();
        let batches = Batches::open(&[&path], &ReadOptions::new().with_batch_bytes(16)).unwrap();
        let frames: Vec<_> = batches.map(|batch| batch.unwrap().into_frame()).collect();
        assert_eq!(&DataFrame::stack(&frames).unwrap(), whole.frame());
    }
}
