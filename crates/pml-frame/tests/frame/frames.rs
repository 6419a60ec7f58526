//! Operations on frames, and Arrow.

use crate::{assert_mentions, cells, read};
use arrow_array::types::Int8Type;
use arrow_array::{
    DictionaryArray, Float32Array, StringViewArray, TimestampNanosecondArray, UInt64Array,
};
use pml_frame::arrow60::{self, ArrayRef, RecordBatch};
use pml_frame::{Column, ColumnType, DataFrame, SortKey, Value};
use std::sync::Arc;

fn frame() -> DataFrame {
    read("city,rain,n\nOslo,763.5,1\nLima,,2\n,20,3\nLima,6.4,4\n").into_frame()
}

#[track_caller]
fn of(frame: pml_frame::Result<DataFrame>, name: &str) -> String {
    cells(frame.unwrap().column(name).unwrap())
}

#[test]
fn columns_are_chosen_renamed_added_and_cast() {
    let frame = frame();
    assert_eq!(frame.select(&["n", "CITY"]).unwrap().names(), ["n", "city"]);
    assert_eq!(frame.drop(&["rain"]).unwrap().rename("n", "k").unwrap().names(), ["city", "k"]);
    assert_mentions(frame.rename("n", "city").unwrap_err(), &["two columns"]);
    assert_eq!(of(frame.with_column(Column::booleans("n", [true; 4])), "n"), "true|true|true|true");
    assert_mentions(frame.with_column(Column::integers("k", [1])).unwrap_err(), &["1 rows"]);
    assert_eq!(
        of(frame.cast("n", ColumnType::Text).unwrap().cast("n", ColumnType::Float), "n"),
        "1.0|2.0|3.0|4.0"
    );
    assert_mentions(frame.cast("rain", ColumnType::Integer).unwrap_err(), &["row 1", "763.5"]);
}

#[test]
fn rows_are_filtered_sorted_filled_and_stacked() {
    let frame = frame();
    assert_eq!(of(frame.filter_by("city", |city| city == Value::Text("Lima")), "n"), "2|4");
    assert_eq!(of(frame.drop_nulls(&frame.names()), "n"), "1|4");
    assert_eq!(
        of(frame.sort(&[SortKey::ascending("city"), SortKey::descending("rain")]), "n"),
        "4|2|1|3"
    );
    assert_eq!(of(frame.fill_nulls("rain", 0), "rain"), "763.5|0.0|20.0|6.4");
    assert_eq!(of(frame.fill_nulls("city", "?"), "city"), "Oslo|Lima|?|Lima");
    assert!(
        frame.fill_nulls("n", 0.5).is_err()
            && frame.take(&[4]).is_err()
            && frame.filter(&[true]).is_err()
    );
    assert_eq!(of(DataFrame::stack(&[frame.slice(3..9), frame.head(1)]), "city"), "Lima|Oslo");
}

#[test]
fn a_frame_describes_and_displays_itself() {
    let described = frame().describe();
    assert_eq!(cells(described.column("nulls").unwrap()), "1|1|0");
    assert_eq!(cells(described.column("max").unwrap()), "Oslo|763.5|4");
    assert_eq!(described.column("mean").unwrap().get(2), Some(Value::Float(2.5)));
    let expected = "city   rain        n\ntext  float  integer\nOslo  763.5        1\nLima   null        2\n[2 rows x 3 columns]";
    assert_eq!(frame().head(2).to_string(), expected);
}

#[test]
fn arrow_buffers_are_shared_in_both_directions_and_through_the_c_stream() {
    let arrays: [(&str, ArrayRef); 4] = [
        ("f", Arc::new(Float32Array::from(vec![Some(0.5), None]))),
        ("v", Arc::new(StringViewArray::from(vec!["a", "longer than twelve bytes"]))),
        ("d", Arc::new(DictionaryArray::<Int8Type>::from_iter([None, Some("x")]))),
        ("t", Arc::new(TimestampNanosecondArray::from(vec![1_000, -1_000]))),
    ];
    let batch = RecordBatch::try_from_iter(arrays).unwrap();
    let frame =
        arrow60::from_stream(arrow60::to_stream(&arrow60::from_batch(&batch).unwrap()).unwrap())
            .unwrap();
    let expected = [
        "0.5|",
        "a|longer than twelve bytes",
        "|x",
        "1970-01-01T00:00:00.000001|1969-12-31T23:59:59.999999",
    ];
    assert_eq!(frame.columns().iter().map(cells).collect::<Vec<_>>(), expected);
    let addresses = |batch: &RecordBatch| {
        batch.columns().iter().map(|a| a.to_data().buffers()[0].as_ptr()).collect::<Vec<_>>()
    };
    assert_eq!(addresses(&arrow60::to_batch(&frame).unwrap()), addresses(&batch));

    let huge = arrow60::from_array("id", Arc::new(UInt64Array::from(vec![u64::MAX]))).unwrap();
    assert_eq!(huge.get(0), Some(Value::Text("18446744073709551615")));
}

#[test]
fn sparse_columns_act_as_their_dense_twins() {
    use pml_frame::{FitOptions, Preprocessor, SparseMatrix, Target};
    let values = [7.0, f64::NAN, 2.0, -1.0];
    let matrix = SparseMatrix::from_csr(2, &[0, 1, 1, 3, 4], &[1, 0, 1, 0], &values).unwrap();
    let sparse = DataFrame::from_sparse(matrix).unwrap();
    let dense = DataFrame::new(vec![
        Column::floats("column_1", [0.0, 0.0, f64::NAN, -1.0]),
        Column::floats("column_2", [7.0, 0.0, 2.0, 0.0]),
    ])
    .unwrap();
    assert_eq!(sparse, dense);
    assert_eq!(sparse.slice(1..3), dense.slice(1..3));
    assert_eq!(sparse.take(&[3, 0, 3, 1]).unwrap(), dense.take(&[3, 0, 3, 1]).unwrap());

    let target = Target::numbers(vec![1.0, 2.0, 3.0, 4.0]).unwrap();
    let fitted =
        Preprocessor::fit(&sparse.into(), &dense.names(), &target, &FitOptions::new()).unwrap();
    assert_eq!(pml_model::internal::stored_cells(fitted.samples()), 4);
    let again = fitted.preprocessor().transform(&dense.into()).unwrap();
    assert_eq!(again.samples().columns()[1], fitted.samples().columns()[1]);
}
