//! Holding rows out.

use super::Dataset;
use super::copies::Representatives;
use crate::column::Categories;
use crate::folds::{assign_folds, shuffled, sizes};
use crate::{ColumnType, Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use std::fmt;

/// How rows are assigned to the parts of a split. All but `Random` name a column.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SplitBy {
    /// Any row anywhere.
    Random,
    /// Each value of the column keeps its share in each part. A single split trains on at least
    /// one row of every value.
    Stratified(String),
    /// Rows that share a value stay together.
    Group(String),
    /// Validation rows come after all training rows, and rows of the same time stay together. The
    /// column holds dates, timestamps or numbers.
    Time(String),
}

impl fmt::Display for SplitBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Random => write!(f, "at random"),
            Self::Stratified(column) => write!(f, "stratified by {column:?}"),
            Self::Group(column) => write!(f, "by the groups of {column:?}"),
            Self::Time(column) => write!(f, "by the time in {column:?}"),
        }
    }
}

/// Row indices, counted from 0 and ascending, for [`Dataset::take`]. Neither part is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    train: Vec<usize>,
    valid: Vec<usize>,
}

impl Split {
    /// The rows to train on.
    pub fn train(&self) -> &[usize] {
        &self.train
    }

    /// The rows held out.
    pub fn valid(&self) -> &[usize] {
        &self.valid
    }

    fn new(parts: &[u32], trains: impl Fn(u32) -> bool, valid: u32, by: &SplitBy) -> Result<Self> {
        let rows = 0..parts.len();
        let train: Vec<_> = rows.clone().filter(|&row| trains(parts[row])).collect();
        let valid: Vec<_> = rows.filter(|&row| parts[row] == valid).collect();
        if train.is_empty() || valid.is_empty() {
            return Err(empty_part(parts.len(), by));
        }
        Ok(Self { train, valid })
    }

    /// From a split of the representatives, that of all rows: each goes where its own went.
    fn spread(&self, representatives: &Representatives, by: &SplitBy) -> Result<Self> {
        let mut held = vec![0; representatives.data.rows()];
        self.valid.iter().for_each(|&index| held[index] = 1);
        let held: Vec<u32> = representatives.of_rows.iter().map(|&index| held[index]).collect();
        Self::new(&held, |part| part == 0, 1, by)
    }
}

fn counted_once(error: Error) -> Error {
    error.context("with repeated rows counted once")
}

/// For each row, its rank in a random order of the rows that share its code.
fn ranks_within(codes: &[u32], seed: u64) -> Vec<usize> {
    let mut seen = vec![0; sizes(codes).len()];
    let mut ranks = vec![0; codes.len()];
    for row in shuffled(codes.len(), seed) {
        let seen = &mut seen[codes[row as usize] as usize];
        ranks[row as usize] = *seen;
        *seen += 1;
    }
    ranks
}

/// Marks the last units of `order` with 1 until they hold as near to `fraction` of the rows as can be,
/// taking at least one and leaving at least one.
pub(crate) fn last_units(
    sizes: &[usize],
    order: impl DoubleEndedIterator<Item = usize>,
    fraction: f64,
) -> Vec<u32> {
    let total: usize = sizes.iter().sum();
    let wanted = fraction * total as f64;
    let mut held = vec![0; sizes.len()];
    let mut rows = 0;
    for unit in order.rev().filter(|&unit| sizes[unit] > 0) {
        let overshoots = rows > 0 && rows as f64 + sizes[unit] as f64 / 2.0 > wanted;
        if overshoots || rows + sizes[unit] == total {
            break;
        }
        (held[unit], rows) = (1, rows + sizes[unit]);
    }
    held
}

/// The same for groups, in a random order.
pub(crate) fn random_units(sizes: &[usize], fraction: f64, seed: u64) -> Vec<u32> {
    last_units(sizes, shuffled(sizes.len(), seed).into_iter().map(|unit| unit as usize), fraction)
}

/// How many rows of each stratum to hold out.
pub(crate) fn quotas(sizes: &[usize], fraction: f64) -> Vec<usize> {
    // Rounding the running total keeps many small classes from all rounding down.
    let mut seen = 0;
    let mut held = 0;
    let quota = |&size: &usize| {
        seen += size;
        let due = ((fraction * seen as f64).round() as usize).max(1).saturating_sub(held);
        let share = (fraction * size as f64).ceil() as usize;
        let quota = due.min(share).min(size.saturating_sub(1));
        held += quota;
        quota
    };
    sizes.iter().map(quota).collect()
}

pub(crate) fn empty_part(rows: usize, by: &SplitBy) -> Error {
    let message =
        format!("splitting {rows} rows {by} leaves a part empty: too few rows or distinct values");
    Error::new(ErrorKind::Data, message)
}

impl Dataset {
    /// Holds out about `valid_fraction` of the rows.
    ///
    /// # Errors
    /// If the fraction is not between 0 and 1, the column does not suit, or a part would be empty.
    pub fn split(&self, by: &SplitBy, valid_fraction: f64, seed: u64) -> Result<Split> {
        if !(valid_fraction > 0.0 && valid_fraction < 1.0) {
            return Err(Error::setting("valid_fraction", valid_fraction, "above 0 and below 1"));
        }
        if let Some(representatives) = self.representatives_for(by)? {
            let split = representatives.data.split(by, valid_fraction, seed);
            return split.map_err(counted_once)?.spread(&representatives, by);
        }
        let wanted = valid_fraction * self.rows() as f64;
        let held: Vec<u32> = match by {
            SplitBy::Random => {
                let count = (wanted.round() as usize).max(1).min(self.rows().saturating_sub(1));
                shuffled(self.rows(), seed)
                    .iter()
                    .map(|&rank| ((rank as usize) < count).into())
                    .collect()
            }
            SplitBy::Stratified(name) => {
                let codes = self.categories(name)?.into_codes();
                let quotas = quotas(&sizes(&codes), valid_fraction);
                let ranks = ranks_within(&codes, seed).into_iter().zip(&codes);
                ranks.map(|(rank, &code)| (rank < quotas[code as usize]).into()).collect()
            }
            SplitBy::Group(name) => {
                let codes = self.categories(name)?.into_codes();
                let held = random_units(&sizes(&codes), valid_fraction, seed);
                codes.iter().map(|&code| held[code as usize]).collect()
            }
            SplitBy::Time(name) => {
                let times = self.times(name)?;
                let held = last_units(&sizes(times.codes()), 0..times.len(), valid_fraction);
                times.codes().iter().map(|&code| held[code as usize]).collect()
            }
        };
        Split::new(&held, |part| part == 0, 1, by)
    }

    /// `count` splits that hold each row out once. By time, the rows are cut into `count + 1` spans,
    /// and each but the first is held out from those before it.
    ///
    /// # Errors
    /// If `count` is not from 2 to the number of rows, the column does not suit, or a part would be empty.
    pub fn folds(&self, by: &SplitBy, count: usize, seed: u64) -> Result<Vec<Split>> {
        if let Some(representatives) = self.representatives_for(by)? {
            let folds = representatives.data.folds(by, count, seed).map_err(counted_once)?;
            return folds.iter().map(|fold| fold.spread(&representatives, by)).collect();
        }
        if !(2..=self.rows()).contains(&count) {
            let must_be = format!("from 2 to the number of rows, {}", self.rows());
            return Err(Error::setting("folds", count, &must_be));
        }
        let starts = |codes: &[u32]| -> Vec<usize> {
            let running = |sum: &mut usize, size| Some(std::mem::replace(sum, *sum + size));
            sizes(codes).into_iter().scan(0, running).collect()
        };
        let parts: Vec<u32> = match by {
            SplitBy::Random => assign_folds(self.rows(), None, count, seed),
            SplitBy::Group(name) => {
                assign_folds(self.rows(), Some(self.categories(name)?.codes()), count, seed)
            }
            SplitBy::Stratified(name) => {
                let codes = self.categories(name)?.into_codes();
                let starts = starts(&codes);
                let ranks = ranks_within(&codes, seed).into_iter().zip(&codes);
                ranks.map(|(rank, &code)| ((starts[code as usize] + rank) % count) as u32).collect()
            }
            SplitBy::Time(name) => {
                let codes = self.times(name)?.into_codes();
                let starts = starts(&codes);
                let span = |&code: &u32| (starts[code as usize] * (count + 1) / codes.len()) as u32;
                let spans: Vec<u32> = codes.iter().map(span).collect();
                return (1..=count as u32)
                    .map(|at| Split::new(&spans, |span| span < at, at, by))
                    .collect();
            }
        };
        (0..count as u32).map(|fold| Split::new(&parts, |part| part != fold, fold, by)).collect()
    }

    /// `None` if no copies are marked, or if the user's groups or times decide the split.
    fn representatives_for(&self, by: &SplitBy) -> Result<Option<Representatives>> {
        match by {
            SplitBy::Random => self.representatives(&[]),
            SplitBy::Stratified(name) => self.representatives(&[name]),
            SplitBy::Group(_) | SplitBy::Time(_) => Ok(None),
        }
    }

    /// The column's distinct times, in order.
    pub(crate) fn times(&self, name: &str) -> Result<Categories> {
        let column = self.column(name)?;
        let times = self.categories(name)?;
        let error = |message: &str| Error::new(ErrorKind::Data, message).in_column(name);
        if matches!(column.column_type(), ColumnType::Text | ColumnType::Boolean) {
            return Err(self.locate(error("a split by time needs dates, timestamps or numbers")));
        }
        match times.codes().iter().position(|&code| code as usize == times.len()) {
            Some(row) => {
                let error =
                    error("the time is missing, so the row cannot be placed in a split by time");
                Err(self.locate(error.at_row(row as u64 + 1)))
            }
            None => Ok(times),
        }
    }
}
