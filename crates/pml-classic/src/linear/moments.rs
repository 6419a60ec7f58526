//! The mean and variance of each column, over a table that is read a window at a time.

use pml_model::internal::{Spool, Weights, column_view};
use pml_model::{Result, Samples, TrainingData};
use pml_tensor::internal::parallel;

/// Each feature's first coefficient, then their number. A category has one for each level.
pub(super) fn first_slots(category_counts: &[usize]) -> Vec<usize> {
    let mut slots = vec![0usize];
    for (at, &count) in category_counts.iter().enumerate() {
        slots.push(slots[at].saturating_add(count.max(1)));
    }
    slots
}

/// Those of one coefficient's column, with the mean in place of each missing value.
#[derive(Clone, Copy)]
pub(super) struct Moments {
    pub(super) mean: f64,
    pub(super) variance: f64,
    pub(super) has_gaps: bool,
}

/// Over the rows of all ranks.
pub(super) struct TableMoments {
    pub(super) columns: Vec<Moments>,
    pub(super) total_weight: f64,
}

/// Weighted sums of a column: of its gaps, of its offsets from an origin, and of their squares.
type Sums = [f64; 3];

impl TableMoments {
    pub(super) fn of(spool: &Spool, sample: &Samples) -> Result<Self> {
        let slots = first_slots(sample.category_counts());
        // Offsets from one of its own values keep the digits of a column with a large mean.
        let mut origins = vec![0.0; slots[sample.features()]];
        for feature in (0..sample.features()).filter(|&at| sample.category_counts()[at] == 0) {
            let mut values = (0..sample.rows()).map(|row| column_view(sample, feature).get(row));
            origins[slots[feature]] = values.find(|value| !value.is_nan()).unwrap_or(0.0);
        }

        let mut sums = vec![Sums::default(); origins.len()];
        let mut total_weight = 0.0;
        spool.for_each(|window| {
            let mut rest = &mut sums[..];
            let features = slots.windows(2).map(|own| rest.split_off_mut(..own[1] - own[0]));
            parallel::for_each(true, features.flatten().enumerate(), |(feature, sums)| {
                add_feature(window, feature, origins[slots[feature]], sums);
            });
            total_weight += window.weights().map_or(window.rows() as f64, |all| all.iter().sum());
            Ok(())
        })?;

        let total_weight = spool.ranks().add_up(&[total_weight])?[0];
        let sums = spool.ranks().add_up(sums.as_flattened())?;
        let columns = sums.as_chunks().0.iter().zip(origins);
        let columns = columns.map(|(&sums, origin)| Moments::of(sums, origin, total_weight));
        Ok(Self { columns: columns.collect(), total_weight })
    }
}

impl Moments {
    fn of([gaps, offsets, squares]: Sums, origin: f64, total_weight: f64) -> Self {
        let offset = if squares > 0.0 { offsets / (total_weight - gaps) } else { 0.0 };
        let spread = squares - offsets * offset;
        // Less than this is the rounding of a constant.
        let variance = if spread > 1e-12 * squares { spread / total_weight } else { 0.0 };
        Self { mean: origin + offset, variance, has_gaps: gaps > 0.0 }
    }
}

/// Adds a number to its one column of `sums`, or a category to one for each level.
fn add_feature(window: &TrainingData, feature: usize, origin: f64, sums: &mut [Sums]) {
    let weights = Weights(window.weights());
    let is_category = window.samples().category_counts()[feature] > 0;
    column_view(window.samples(), feature).for_each_stored(0..window.rows(), |row, value| {
        let (slot, offset) = if is_category { (value as usize, 1.0) } else { (0, value - origin) };
        let weight = weights.of(row);
        if !value.is_nan() {
            sums[slot][1] += weight * offset;
            sums[slot][2] += weight * offset * offset;
        } else if !is_category {
            sums[0][0] += weight;
        }
    });
}
