//! A column's rows, counted in a few bins.

use pml_frame::internal::{Cells, cells_of};
use pml_frame::transform::Categories;
use pml_frame::{Dataset, Field, Precision, Preprocessor};
use pml_model::Result;
use std::collections::BTreeMap;

const QUANTILE_BINS: usize = 10;
const MAX_LEVELS: usize = 20;
/// A rarer level is not named, since it could point to a single row.
const MIN_LEVEL_ROWS: usize = 5;

/// A last bin, after these, holds the missing values.
#[derive(Clone, Debug)]
pub(crate) enum Bins {
    /// A bin up to and with each edge, and one above the last.
    Ranges(Vec<f64>),
    /// A bin for each level, one for rare levels, and one for those that training never saw.
    Levels(Vec<String>),
}

impl Bins {
    pub(super) fn count(&self) -> usize {
        match self {
            Self::Ranges(edges) => edges.len() + 2,
            Self::Levels(levels) => levels.len() + 3,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Histogram {
    pub(crate) bins: Bins,
    pub(crate) counts: Vec<f64>,
}

/// The cells of `field`, rounded as its model rounds them.
pub(crate) fn cells_of_field(
    preprocessor: &Preprocessor,
    field: &Field,
    data: &Dataset,
) -> Result<Cells> {
    let mut cells = cells_of(preprocessor, field, data)?;
    if let Cells::Numbers(numbers) = &mut cells
        && field.precision() == Precision::F32
        && !field.column_type().is_time()
    {
        numbers.iter_mut().for_each(|number| *number = f64::from(*number as f32));
    }
    Ok(cells)
}

impl Histogram {
    pub(crate) fn empty(bins: Bins) -> Self {
        Self { counts: vec![0.0; bins.count()], bins }
    }

    /// Of training `cells`, of which `unseen` have a level that was too rare for the model to keep.
    pub(super) fn of_column(field: &Field, cells: Cells, unseen: usize) -> Self {
        match cells {
            // New rows are bound to be later, so only earlier ones get a bin of their own.
            Cells::Numbers(times) if field.column_type().is_time() => {
                let earliest =
                    times.iter().copied().filter(|time| time.is_finite()).reduce(f64::min);
                let mut histogram =
                    Self::empty(Bins::Ranges(Vec::from_iter(earliest.map(f64::next_down))));
                histogram.add_numbers(&times);
                histogram
            }
            Cells::Numbers(numbers) => Self::of_numbers(&numbers),
            Cells::Levels(categories) => Self::of_levels(&categories, unseen),
        }
    }

    /// Deciles, with a bin below the least value and one above the greatest. A value that spans two
    /// deciles has a bin to itself.
    pub(super) fn of_numbers(numbers: &[f64]) -> Self {
        let mut sorted: Vec<f64> =
            numbers.iter().copied().filter(|number| number.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let mut edges = Vec::new();
        if let Some(last) = sorted.len().checked_sub(1) {
            edges.push(sorted[0].next_down());
            for step in 1..=QUANTILE_BINS {
                let value = sorted[last * step / QUANTILE_BINS];
                if value == sorted[last * (step - 1) / QUANTILE_BINS] {
                    edges.push(value.next_down());
                }
                edges.push(value);
            }
        }
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        let mut histogram = Self::empty(Bins::Ranges(edges));
        histogram.add_numbers(numbers);
        histogram
    }

    fn of_levels(categories: &Categories, unseen: usize) -> Self {
        let mut by_key: BTreeMap<String, (&str, usize)> = BTreeMap::new();
        for (level, rows) in categories.levels().zip(categories.counts()) {
            by_key.entry(key(level)).or_insert((level, 0)).1 += rows;
        }
        let mut levels: Vec<(&str, usize)> = by_key.into_values().collect();
        levels.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
        // Good and Turing's estimate: new levels come about as often as those seen once.
        let singletons = levels.iter().filter(|&&(_, rows)| rows == 1).count();
        let named = levels.iter().take(MAX_LEVELS).filter(|&&(_, rows)| rows >= MIN_LEVEL_ROWS);
        let mut histogram =
            Self::empty(Bins::Levels(named.map(|&(level, _)| level.into()).collect()));
        histogram.add_levels(categories, singletons + unseen);
        histogram
    }

    pub(crate) fn add_numbers(&mut self, numbers: &[f64]) {
        let Bins::Ranges(edges) = &self.bins else { return };
        for &number in numbers {
            let bin = match number.is_nan() {
                true => edges.len() + 1,
                false => edges.partition_point(|&edge| edge < number),
            };
            self.counts[bin] += 1.0;
        }
    }

    /// Adds rows that have a probability for each bin.
    pub(crate) fn add_probabilities(&mut self, probabilities: &[f64]) {
        for row in probabilities.chunks_exact(self.counts.len() - 1) {
            self.counts.iter_mut().zip(row).for_each(|(count, probability)| *count += probability);
        }
    }

    /// Adds rows of which `unseen` have a new level. It returns the levels that have no bin of their
    /// own, with their rows.
    pub(crate) fn add_levels<'a>(
        &mut self,
        categories: &'a Categories,
        unseen: usize,
    ) -> Vec<(&'a str, usize)> {
        let Bins::Levels(levels) = &self.bins else { return Vec::new() };
        let keys: Vec<String> = levels.iter().map(|level| key(level)).collect();
        let counts = categories.counts();
        let mut others = Vec::new();
        for (level, &rows) in categories.levels().zip(counts.iter()) {
            let own = key(level);
            match keys.iter().position(|known| *known == own) {
                Some(bin) => self.counts[bin] += rows as f64,
                None => others.push((level, rows)),
            }
        }
        let other_rows: usize = others.iter().map(|&(_, rows)| rows).sum();
        let unseen = unseen.min(other_rows);
        let missing = counts.last().copied().unwrap_or(0);
        for (count, rows) in
            self.counts[keys.len()..].iter_mut().zip([other_rows - unseen, unseen, missing])
        {
            *count += rows as f64;
        }
        others
    }
}

/// Levels that differ only in case are one level to a model.
fn key(level: &str) -> String {
    level.trim().to_lowercase()
}
