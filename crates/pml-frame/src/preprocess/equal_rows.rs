//! Finding the rows that a model cannot tell apart.

use super::fit::expected_role;
use super::{FitOptions, Precision, Role};
use crate::names::names_an_id;
use crate::parse::trim;
use crate::{Column, ColumnType, Dataset, Result, Value};
use foldhash::HashMap;
use foldhash::quality::FixedState;
use pml_model::Target;
use pml_tensor::Rng;
use pml_tensor::internal::hash::mix;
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
    /// The most distinct values that a column has in a sample of the rows, labels aside.
    pub most_values: usize,
}

impl EqualRows {
    /// Compares the `features` that fitting would not ignore. `None` if all rows differ, or
    /// if they are sparse, since every cell would be visited.
    ///
    /// # Errors
    /// If a feature is not in the table.
    pub fn find(
        data: &Dataset,
        features: &[String],
        target: &Target,
        options: &FitOptions,
    ) -> Result<Option<Self>> {
        let frame = data.frame().select(features)?;
        if super::has_sparse_columns(&frame) {
            return Ok(None);
        }
        let mut columns: Vec<&Column> = frame.columns().iter().collect();
        // Numbers are quicker to compare, and one or two columns of them often part all rows.
        columns.sort_by_key(|column| column.column_type() == ColumnType::Text);

        // The rows that may yet have an equal, each with the hash of its cells so far.
        let mut candidates: Vec<(u64, u32)> = (0..data.rows() as u32).map(|row| (0, row)).collect();
        let mut compared = Vec::new();
        for (at, &column) in columns.iter().enumerate() {
            if at.is_power_of_two() || column.column_type() == ColumnType::Text {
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
                compared.push((column, role));
            }
        }
        drop_unique(&mut candidates);

        let mut first_rows: Vec<u32> = (0..data.rows() as u32).collect();
        let mut firsts = HashMap::default();
        for &(hash, row) in &candidates {
            first_rows[row as usize] = *firsts.entry(hash).or_insert(row);
        }
        if firsts.len() == candidates.len() {
            return Ok(None);
        }
        let mut found = Self { first_rows, chance: 1.0, most_values: 0 };
        let sample = sample(data.rows());
        for &(column, role) in &compared {
            let (values, chance) = variety(column, &sample);
            found.chance *= chance;
            if !holds_labels(column, role, compared.len() == 1) {
                found.most_values = found.most_values.max(values);
            }
        }
        Ok(Some(found))
    }
}

/// For each row a hash of its cells in `columns`, which does not depend on the other rows.
///
/// # Errors
/// If a column is not in the table.
pub fn row_hashes(data: &Dataset, columns: &[String]) -> Result<Vec<u64>> {
    let mut hashes = vec![0; data.rows()];
    for name in columns {
        let cells = data.column(name)?.values().map(|cell| match cell {
            Value::Text(text) => Value::Text(trim(text)),
            cell => cell,
        });
        hashes.iter_mut().zip(cells).for_each(|(hash, cell)| *hash = mix(*hash, key(cell)));
    }
    Ok(hashes)
}

/// Whether the cells of `column` are labels, which new rows repeat however many there are.
fn holds_labels(column: &Column, role: Option<Role>, is_alone: bool) -> bool {
    match (role, column.column_type()) {
        (Some(Role::Category), _) | (None, ColumnType::Text) => true,
        // Whole numbers with nothing beside them are likely the codes of a lookup table.
        (_, ColumnType::Integer) => is_alone || names_an_id(column.name()),
        _ => false,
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

/// Drops most of the rows whose hash no other has. Bit sets fit the cache where a map would not.
fn drop_unique(candidates: &mut Vec<(u64, u32)>) {
    let words = (candidates.len() / 4).next_power_of_two();
    let place = |hash: u64| ((hash >> 6) as usize & (words - 1), 1_u64 << (hash & 63));
    let mut seen = vec![0; words];
    let mut shared = vec![0; words];
    for &(hash, _) in candidates.iter() {
        let (word, bit) = place(hash);
        shared[word] |= seen[word] & bit;
        seen[word] |= bit;
    }
    candidates.retain(|&(hash, _)| {
        let (word, bit) = place(hash);
        shared[word] & bit != 0
    });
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
