//! What holds for any table, and for any bytes.

use crate::read_with;
use pml_frame::internal::with_chunk_bytes;
use pml_frame::{Batches, Column, ColumnType, CsvWriter, DataFrame, ReadOptions, Value};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn column(rows: usize) -> impl Strategy<Value = Column> {
    let typed = move |of, value: BoxedStrategy<Value<'static>>| {
        vec(weighted(0.8, value), rows)
            .prop_map(move |values| Column::from_values("", of, values).unwrap())
    };
    prop_oneof![
        typed(
            ColumnType::Integer,
            prop_oneof![any::<i64>(), -9_i64..999].prop_map(Value::Integer).boxed()
        ),
        typed(
            ColumnType::Float,
            prop_oneof![prop::num::f64::ANY, -9.0..9.0].prop_map(Value::from).boxed()
        ),
        typed(ColumnType::Boolean, any::<bool>().prop_map(Value::Boolean).boxed()),
        typed(ColumnType::Date, (-700_000..2_900_000).prop_map(Value::Date).boxed()),
        typed(ColumnType::Timestamp, (-1_i64 << 55..1 << 57).prop_map(Value::Timestamp).boxed()),
        vec(weighted(0.8, "[ab ,;\t\"\r\n\u{a0}é字]{0,5}[xy][a \"\n]{0,2}"), rows)
            .prop_map(|texts| Column::texts("", texts)),
    ]
}

fn frame() -> impl Strategy<Value = DataFrame> {
    let columns = (1..20_usize).prop_flat_map(|rows| {
        vec(column(rows).prop_filter("no values", |c| c.null_count() < c.len()), 1..5)
    });
    columns.prop_map(|columns| {
        DataFrame::new(
            columns.into_iter().zip('a'..).map(|(column, name)| column.with_name(name)).collect(),
        )
        .unwrap()
    })
}

fn number() -> impl Strategy<Value = String> {
    prop_oneof![
        "-?(0|[1-9][0-9]{0,14})",
        "[-+]?[0-9]{1,10}\\.[0-9]{0,12}",
        "-?[0-9]{0,3}\\.[0-9]{1,25}([eE][-+]?[0-9]{1,3})?",
        any::<f64>().prop_map(|value| format!("{value:?}")),
    ]
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn writing_then_reading_changes_nothing(frame in frame(), chunk in 1..200_usize, tabs: bool) {
        let mut writer = CsvWriter::new(Vec::new()).with_delimiter(if tabs { '\t' } else { ',' });
        writer.write(&frame).unwrap();
        let data = read_with(writer.finish().unwrap(), &with_chunk_bytes(ReadOptions::new(), chunk)).unwrap();
        prop_assert_eq!(data.frame(), &frame);
        #[cfg(feature = "parquet")]
        prop_assert_eq!(crate::read(crate::parquet::written(&frame)).into_frame(), frame);
    }

    #[test]
    fn every_path_parses_numbers_as_the_standard_library_does(
        rows in vec([number(), number()], 1..40),
        chunk in 1..400_usize,
        commas: bool,
    ) {
        let csv = format!("a;b\n{}", rows.iter().map(|row| row.join(";") + "\n").collect::<String>());
        let options = with_chunk_bytes(ReadOptions::new().with_decimal(if commas { ',' } else { '.' }), chunk);
        let csv = if commas { csv.replace('.', ",") } else { csv };
        let matrix = read_with(&csv, &options).unwrap();
        prop_assert!(matrix.is_tensor_mode());
        let bits = |values: Vec<f64>| values.into_iter().map(f64::to_bits).collect::<Vec<_>>();
        prop_assert_eq!(bits(matrix.numbers("b").unwrap()), bits(rows.iter().map(|row| row[1].parse().unwrap()).collect()));

        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &csv).unwrap();
        let batch = Batches::open(&[&file], &options).unwrap().next().unwrap().unwrap();
        prop_assert_eq!(batch.frame(), matrix.frame());
    }
}

proptest! {
    #![proptest_config(config(5000))]

    #[test]
    fn any_bytes_read_the_same_at_any_chunk_size(
        bytes in prop_oneof![
            vec(any::<u8>(), 0..60),
            "([ab01.,,,;\"\"\n\n\r\t é%/-]|NA|sep=|\u{a0}|2024-01-31){0,40}".prop_map(String::into_bytes),
            "a,b\n(([1x \"]|\"[,\n\r]\"){0,2},([1x \"]|\"[,\n\r]\"){0,2}[\r\n]{1,2}){0,6}".prop_map(String::into_bytes),
        ],
        chunk in 1..20_usize,
    ) {
        let outcome = |options| read_with(&bytes, &options).map(|data| data.into_frame()).ok();
        prop_assert_eq!(outcome(with_chunk_bytes(ReadOptions::new(), chunk)), outcome(ReadOptions::new()));
    }
}
