//! A summary of each column.

use super::DataFrame;
use crate::column::Distinct;
use crate::folds::sizes;
use crate::moments::Moments;
use crate::{Column, ColumnType, Value};
use pml_tensor::internal::parallel;
use pml_tensor::{DType, Tensor};

/// The type, missing values and range of a column.
#[derive(Clone, Debug)]
pub struct ColumnSummary<'a> {
    column: &'a Column,
    nulls: usize,
    min: Value<'a>,
    max: Value<'a>,
}

fn is_less(a: Value<'_>, b: Value<'_>) -> bool {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) => a < b,
        (Value::Integer(a), Value::Integer(b)) | (Value::Timestamp(a), Value::Timestamp(b)) => {
            a < b
        }
        _ => a.number() < b.number(),
    }
}

impl<'a> ColumnSummary<'a> {
    fn of(column: &'a Column) -> Self {
        let mut min = Value::Missing;
        let mut max = Value::Missing;
        // A column of numbers in a tensor is scanned directly: a table may have millions of cells.
        if let Some(numbers) =
            column.shared_tensor(DType::F64).as_ref().and_then(Tensor::as_slice::<f64>)
        {
            let cell = |extreme: Option<f64>| {
                numbers
                    .iter()
                    .position(|&number| Some(number) == extreme)
                    .and_then(|row| column.get(row))
            };
            let known = || numbers.iter().copied().filter(|number| !number.is_nan());
            min = cell(known().reduce(f64::min)).unwrap_or(min);
            max = cell(known().reduce(f64::max)).unwrap_or(max);
            return Self { column, nulls: column.null_count(), min, max };
        }
        for value in column.values().filter(|value| !value.is_missing()) {
            if min.is_missing() || is_less(value, min) {
                min = value;
            }
            if max.is_missing() || is_less(max, value) {
                max = value;
            }
        }
        Self { column, nulls: column.null_count(), min, max }
    }

    /// The column's name.
    pub fn name(&self) -> &'a str {
        self.column.name()
    }

    /// The column's type.
    pub fn column_type(&self) -> ColumnType {
        self.column.column_type()
    }

    /// The number of missing cells.
    pub fn null_count(&self) -> usize {
        self.nulls
    }

    /// The smallest value, or missing if there is none. Text is ordered by code point.
    pub fn min(&self) -> Value<'a> {
        self.min
    }

    /// The largest value, or missing if there is none.
    pub fn max(&self) -> Value<'a> {
        self.max
    }

    /// For numbers, dates and timestamps, the first value at or below which each of `shares` of the
    /// values lie. Empty for other types, and without values.
    pub fn quantiles(&self, shares: &[f64]) -> Vec<Value<'a>> {
        if !(self.column_type().is_number() || self.column_type().is_time()) {
            return Vec::new();
        }
        let numbers = self.column.plain_numbers();
        let mut known: Vec<(f64, usize)> =
            numbers.iter().copied().zip(0..).filter(|(number, _)| !number.is_nan()).collect();
        let quantile = |share: &f64| {
            let rank = ((share * known.len() as f64).ceil() as usize).saturating_sub(1);
            let rank = rank.min(known.len().checked_sub(1)?);
            let (_, &mut (_, row), _) =
                known.select_nth_unstable_by(rank, |a, b| a.0.total_cmp(&b.0));
            self.column.get(row)
        };
        shares.iter().filter_map(quantile).collect()
    }

    /// For text and booleans, up to `most` of the commonest values, each with its number of rows.
    pub fn commonest(&self, most: usize) -> Vec<(Value<'a>, usize)> {
        if !matches!(self.column_type(), ColumnType::Text | ColumnType::Boolean) {
            return Vec::new();
        }
        let Distinct { first_rows, codes } = self.column.distinct();
        let values = first_rows.into_iter().map(self.column.reader());
        let mut levels: Vec<_> =
            values.zip(sizes(&codes)).filter(|(value, _)| !value.is_missing()).collect();
        levels.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
        levels.truncate(most);
        levels
    }
}

impl DataFrame {
    /// The type, missing values and range of each column.
    pub fn summaries(&self) -> Vec<ColumnSummary<'_>> {
        parallel::map(self.is_large(), &self.columns, ColumnSummary::of)
    }

    /// A frame with a row for each column: `column`, `type`, `nulls`, `distinct`, `min`, `max`,
    /// and for numbers the `mean` and sample `std` of the finite values.
    pub fn describe(&self) -> Self {
        let all = self.summaries();
        let (distinct, moments): (Vec<_>, Vec<_>) =
            parallel::map(self.is_large(), &self.columns, |column| {
                let numbers = column.column_type().is_number().then(|| column.to_numbers().ok());
                (
                    column.distinct_count() as i64,
                    Moments::of(&numbers.flatten().unwrap_or_default()),
                )
            })
            .into_iter()
            .unzip();
        let sample_std = |m: &Moments| m.std * (m.count as f64 / (m.count as f64 - 1.0)).sqrt();
        let columns = vec![
            Column::texts("column", all.iter().map(|s| Some(s.name()))),
            Column::texts("type", all.iter().map(|s| Some(s.column_type().name()))),
            Column::integers("nulls", all.iter().map(|s| s.nulls as i64)),
            Column::integers("distinct", distinct),
            Column::of("min", ColumnType::Text, all.iter().map(|s| s.min)),
            Column::of("max", ColumnType::Text, all.iter().map(|s| s.max)),
            Column::floats("mean", moments.iter().map(|m| m.mean).collect::<Vec<_>>()),
            Column::floats("std", moments.iter().map(sample_std).collect::<Vec<_>>()),
        ];
        Self { rows: all.len(), columns }
    }
}
