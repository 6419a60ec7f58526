//! Finding the rows that a model cannot tell apart.

use super::fit::expected_role;
use super::{FitOptions, Precision, Role};
use crate::{Column, ColumnType, Dataset, Result, Value};
use foldhash::HashMap;
use foldhash::quality::FixedState;
use pml_model::Target;
use pml_tensor::Rng;
use pml_tensor::internal::mix;
use std::hash::BuildHasher;

/// The number of rows from which the variety of a column is estimated.
const SAMPLE_ROWS: usize = 10_000;

/// The rows that are equal in every column that a model would read.
#[derive(Debug)]
pub struct EqualRows {
    /// For each row, the first that equals it.
    pub first_rows: Vec<u32>,
    /// The probability that two rows would be equal if the columns were independent.
    pub chance: f64,
    /// The most distinct values that a column other than a category has in a sample of the rows.
    pub most_values: usize,
}

impl EqualRows {
    /// Compares the `features` that fitting would not ignore. `None` if all rows differ.
    pub fn find(
        data: &Dataset,
        features: &[String],
        target: &Target,
        options: &FitOptions,
    ) -> Result<Option<Self>> {
        let frame = data.frame().select(features)?;
        let mut columns: Vec<&Column> = frame.columns().iter().collect();
        // Numbers are quicker to compare, and one or two columns of them often part all rows.
        columns.sort_by_key(|column| column.column_type() == ColumnType::Text);

        // The rows that may yet have an equal, each with the hash of its cells so far.
        let mut candidates: Vec<(u64, u32)> = (0..data.rows() as u32).map(|row| (0, row)).collect();
        let mut compared = Vec::new();
        for (at, &column) in columns.iter().enumerate() {
            let is_first_text = column.column_type() == ColumnType::Text
                && at > 0
                && columns[at - 1].column_type() != ColumnType::Text;
            if is_first_text || (at > 1 && at.is_power_of_two()) {
                drop_unique(&mut candidates);
            }
            if candidates.is_empty() {
                return Ok(None);
            }
            let role = expected_role(data, column, target, options);
            if role != Some(Role::Ignored) {
                let read = column.reader();
                for (hash, row) in &mut candidates {
                    *hash = mix(*hash, key(read(*row as usize)));
                }
                let is_category = role.map_or(column.column_type() == ColumnType::Text, |role| {
                    role == Role::Category
                });
                compared.push((column, is_category));
            }
        }
        drop_unique(&mut candidates);
        if candidates.is_empty() {
            return Ok(None);
        }

        let mut first_rows: Vec<u32> = (0..data.rows() as u32).collect();
        let mut firsts = HashMap::default();
        for (hash, row) in candidates {
            first_rows[row as usize] = *firsts.entry(hash).or_insert(row);
        }
        let mut found = Self { first_rows, chance: 1.0, most_values: 0 };
        let sample = sample(data.rows());
        for (column, is_category) in compared {
            let (values, chance) = variety(column, &sample);
            found.chance *= chance;
            if !is_category {
                found.most_values = found.most_values.max(values);
            }
        }
        Ok(Some(found))
    }
}

/// Equal for cells that a model reads alike.
fn key(cell: Value<'_>) -> u64 {
    match cell {
        Value::Missing => f64::NAN.to_bits(),
        Value::Text(text) => FixedState::default().hash_one(text),
        Value::Integer(value) | Value::Timestamp(value) => value as u64,
        other => {
            // Rounded, since the table may or may not have been narrowed. Adding 0 turns -0 into 0.
            let value = other.number().unwrap_or(f64::NAN);
            (Precision::for_peak(value.abs()).round(value) + 0.0).to_bits()
        }
    }
}

fn drop_unique(candidates: &mut Vec<(u64, u32)>) {
    let mut is_shared = HashMap::default();
    for &(hash, _) in candidates.iter() {
        is_shared.entry(hash).and_modify(|is_shared| *is_shared = true).or_insert(false);
    }
    candidates.retain(|(hash, _)| is_shared[hash]);
}

/// About [`SAMPLE_ROWS`] of `rows` rows. They are random, since a table may be sorted.
fn sample(rows: usize) -> Vec<usize> {
    let mut rng = Rng::new(0);
    (0..rows).filter(|_| rng.below(rows) < SAMPLE_ROWS).collect()
}

/// The number of distinct cells in `rows`, and the probability that two of those rows share one.
fn variety(column: &Column, rows: &[usize]) -> (usize, f64) {
    let read = column.reader();
    let mut counts = HashMap::<u64, usize>::default();
    for &row in rows {
        *counts.entry(key(read(row))).or_default() += 1;
    }
    let pairs = |count: usize| count * (count - 1) / 2;
    let equal_pairs: usize = counts.values().copied().map(pairs).sum();
    (counts.len(), equal_pairs as f64 / pairs(rows.len()) as f64)
}
