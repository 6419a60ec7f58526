//! Weighted means and quantiles, and other statistics of the targets.

use crate::labels::Labels;
use pml_model::internal::weighted_mean;
use pml_model::{Error, ErrorKind, Result};

/// A value and its weight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Weighted {
    pub(crate) value: f64,
    pub(crate) weight: f64,
}

/// The targets of the rows that have a weight.
pub(super) fn weighted_targets(labels: Labels<'_>) -> impl Iterator<Item = Weighted> + Clone {
    let weights = labels.row_weights();
    let rows = labels.targets().iter().enumerate();
    let all = rows.map(move |(row, &value)| Weighted { value, weight: weights.of(row) });
    all.filter(|row| row.weight > 0.0)
}

pub(super) fn mean(rows: impl Iterator<Item = Weighted> + Clone) -> f64 {
    // Measured from one of the values, so that a large offset costs no precision.
    let origin = rows.clone().next().map_or(0.0, |row| row.value);
    origin + weighted_mean(rows.map(|row| (row.value - origin, row.weight)))
}

/// The logarithm of the mean target: the best constant under a log link.
pub(super) fn log_mean(labels: Labels<'_>) -> f64 {
    libm::log(mean(weighted_targets(labels)))
}

/// The value with `share` of the weight below it, interpolated. Reorders `rows`, which must not
/// be empty.
pub(super) fn quantile(rows: &mut [Weighted], share: f64) -> f64 {
    let by_value = |a: &Weighted, b: &Weighted| a.value.total_cmp(&b.value);
    if rows.iter().all(|row| row.weight == rows[0].weight) {
        let position = (share * rows.len() as f64 - 0.5).max(0.0);
        let (_, at_position, above) = rows.select_nth_unstable_by(position as usize, by_value);
        let low = at_position.value;
        let high = above.iter().map(|row| row.value).reduce(f64::min).unwrap_or(low);
        return low + (high - low) * position.fract();
    }
    rows.sort_by(by_value);
    let mut wanted = share * rows.iter().map(|row| row.weight).sum::<f64>();
    let reached = rows.iter().find(|row| {
        wanted -= row.weight;
        wanted <= 0.0
    });
    reached.unwrap_or(&rows[rows.len() - 1]).value
}

/// The median absolute deviation of the targets, or where most of them are equal, the mean one.
pub(super) fn median_absolute_deviation(labels: Labels<'_>) -> f64 {
    let mut rows: Vec<Weighted> = weighted_targets(labels).collect();
    let median = quantile(&mut rows, 0.5);
    rows.iter_mut().for_each(|row| row.value = (row.value - median).abs());
    let candidates = [quantile(&mut rows, 0.5), mean(rows.iter().copied())];
    candidates.into_iter().find(|&deviation| deviation > 0.0).unwrap_or(1.0)
}

/// The largest absolute value, or 0 for none.
pub(super) fn max_abs(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()))
}

/// The logarithm of each class's share of the weight. Fails unless two classes have any.
pub(super) fn log_priors(labels: Labels<'_>) -> Result<Vec<f64>> {
    let mut totals = vec![0.0; labels.output_kind().width()];
    weighted_targets(labels).for_each(|row| totals[row.value as usize] += row.weight);
    if totals.iter().filter(|&&total| total > 0.0).count() < 2 {
        let message = "the target has only one class, and a classifier needs two or more";
        return Err(Error::new(ErrorKind::Data, message));
    }
    let all: f64 = totals.iter().sum();
    Ok(totals.iter().map(|total| libm::log((total / all).max(1e-12))).collect())
}

/// The range outside which a target is an outlier: a thousand times further out than all but the
/// outermost hundredth of the rows. `None` if no target is.
pub fn inlier_range(targets: &[f64]) -> Option<(f64, f64)> {
    let mut sample: Vec<f64> =
        targets.iter().copied().step_by(1 + targets.len() / 50_000).collect();
    sample.sort_unstable_by(f64::total_cmp);
    let margin = sample.len().div_ceil(100).max(3);
    let &[low, .., high] = sample.get(margin..sample.len().checked_sub(margin)?)? else {
        return None;
    };
    let reach = 1000.0 * (high - low);
    let is_inlier = |target: f64| (low - reach..=high + reach).contains(&target);
    let inliers = targets.iter().copied().filter(|&target| is_inlier(target));
    let range =
        inliers.fold((low, high), |(low, high), target| (low.min(target), high.max(target)));
    (reach > 0.0 && !targets.iter().all(|&target| is_inlier(target))).then_some(range)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows<const N: usize>(pairs: [(f64, f64); N]) -> [Weighted; N] {
        pairs.map(|(value, weight)| Weighted { value, weight })
    }

    #[test]
    fn quantiles_interpolate_and_follow_weights() {
        assert_eq!(quantile(&mut rows([(4.0, 1.0), (1.0, 1.0), (2.0, 1.0), (9.0, 1.0)]), 0.5), 3.0);
        assert_eq!(quantile(&mut rows([(4.0, 1.0), (1.0, 1.0)]), 0.99), 4.0);
        assert_eq!(quantile(&mut rows([(4.0, 1.0), (1.0, 1.0), (9.0, 5.0)]), 0.5), 9.0);
    }

    #[test]
    fn only_far_targets_are_outliers() {
        let mut targets: Vec<f64> = (0..1000).map(f64::from).collect();
        targets[5] = 50_000.0;
        assert_eq!(inlier_range(&targets), None);
        targets[6] = -1e12;
        assert_eq!(inlier_range(&targets), Some((0.0, 50_000.0)));
        assert_eq!(inlier_range(&[1.0, 2.0]), None);
    }
}
