//! Parquet from other tools, and damaged.

use crate::{assert_mentions, read, read_with, show};
use pml_frame::{
    Batches, DataFrame, Dataset, FitOptions, ParquetWriter, Preprocessor, ReadOptions, Role,
};
use pml_tensor::Rng;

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
        let (data, names) = (data.unwrap(), ["count", "price", "city", "paid", "day", "until"]);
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
    let (intact, mut rng) = (std::fs::read(fixture("duckdb")).unwrap(), Rng::new(1));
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
