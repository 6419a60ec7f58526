//! The crate as its users see it.

mod bad_input;
mod datasets;
mod dialects;
mod files;
mod frames;
mod inference;
#[cfg(feature = "json")]
mod json;
mod layouts;
#[cfg(feature = "libsvm")]
mod libsvm;
mod mismatches;
#[cfg(feature = "parquet")]
mod parquet;
mod preprocessing;
mod properties;
mod roles;
mod rows;
mod transformers;

use pml_frame::{Column, Dataset, FitOptions, Fitted, Preprocessor, ReadOptions, Result};
use pml_model::internal::column_view;
use pml_model::{DynStateful, Samples, Stateful};

fn read_with(csv: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Dataset> {
    Dataset::from_bytes(csv.as_ref(), options)
}

#[track_caller]
fn read(csv: impl AsRef<[u8]>) -> Dataset {
    read_with(csv, &ReadOptions::new()).unwrap()
}

/// The cells of a column as text, joined by `|`.
fn cells(column: &Column) -> String {
    column.values().map(|value| value.to_string()).collect::<Vec<_>>().join("|")
}

/// A column as `type: cells`.
#[track_caller]
fn show(data: &Dataset, name: &str) -> String {
    let column = data.column(name).unwrap();
    format!("{}: {}", column.column_type(), cells(column))
}

fn warnings(data: &Dataset) -> String {
    data.report().warnings().iter().map(|note| format!("{note}\n")).collect()
}

#[track_caller]
fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}

/// Fits on all columns but the regression target `y`.
#[track_caller]
fn fit(data: &Dataset, options: &FitOptions) -> Fitted {
    let data = data.clone().with_label("y").unwrap();
    let target = data.regression_target("y").unwrap();
    Preprocessor::fit(&data, &data.feature_names(), &target, options).unwrap()
}

fn feature(samples: &Samples, at: usize) -> Vec<f64> {
    (0..samples.rows()).map(|row| column_view(samples, at).get(row)).collect()
}

/// The features of a row, with `None` for NaN so that rows compare.
fn row_of(samples: &Samples, row: usize) -> Vec<Option<f64>> {
    comparable((0..samples.features()).map(|at| column_view(samples, at).get(row)))
}

fn comparable(values: impl IntoIterator<Item = f64>) -> Vec<Option<f64>> {
    values.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect()
}

fn rows_of(samples: &Samples) -> Vec<Vec<Option<f64>>> {
    (0..samples.rows()).map(|row| row_of(samples, row)).collect()
}

#[track_caller]
fn reload<T: Stateful>(value: &T) -> T {
    value.to_state().unwrap().load(&pml_model::Registry::new()).unwrap()
}
