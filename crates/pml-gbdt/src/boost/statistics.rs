//! Weighted means and quantiles.

use pml_model::internal::weighted_mean;

/// A value and its weight.
pub(super) type Weighted = (f64, f64);

pub(super) fn mean(values: impl Iterator<Item = Weighted> + Clone) -> f64 {
    // Measured from one of the values, so that a large offset costs no precision.
    let origin = values.clone().next().map_or(0.0, |(value, _)| value);
    origin + weighted_mean(values.map(|(value, weight)| (value - origin, weight)))
}

/// The value with `share` of the weight below it, interpolated. Reorders `values`, which must not
/// be empty.
pub(super) fn quantile(values: &mut [Weighted], share: f64) -> f64 {
    let by_value = |a: &Weighted, b: &Weighted| a.0.total_cmp(&b.0);
    if values.iter().all(|&(_, weight)| weight == values[0].1) {
        let position = (share * values.len() as f64 - 0.5).max(0.0);
        let (_, &mut (low, _), above) = values.select_nth_unstable_by(position as usize, by_value);
        let high = above.iter().map(|&(value, _)| value).reduce(f64::min).unwrap_or(low);
        return low + (high - low) * position.fract();
    }
    values.sort_by(by_value);
    let mut wanted = share * values.iter().map(|&(_, weight)| weight).sum::<f64>();
    let reached = values.iter().find(|&&(_, weight)| {
        wanted -= weight;
        wanted <= 0.0
    });
    reached.unwrap_or(&values[values.len() - 1]).0
}

/// One step from the median toward the value with the least Huber loss.
pub(super) fn huber_centre(values: &mut [Weighted], delta: f64) -> f64 {
    let median = quantile(values, 0.5);
    median
        + mean(
            values.iter().map(|&(value, weight)| ((value - median).clamp(-delta, delta), weight)),
        )
}

/// The range outside which a target is wild: a thousand times further out than all but the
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
    let is_tame = |target: f64| (low - reach..=high + reach).contains(&target);
    let tame = targets.iter().copied().filter(|&target| is_tame(target));
    let range = tame.fold((low, high), |(low, high), target| (low.min(target), high.max(target)));
    (reach > 0.0 && !targets.iter().all(|&target| is_tame(target))).then_some(range)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate_and_follow_weights() {
        assert_eq!(quantile(&mut [(4.0, 1.0), (1.0, 1.0), (2.0, 1.0), (9.0, 1.0)], 0.5), 3.0);
        assert_eq!(quantile(&mut [(4.0, 1.0), (1.0, 1.0)], 0.99), 4.0);
        assert_eq!(quantile(&mut [(4.0, 1.0), (1.0, 1.0), (9.0, 5.0)], 0.5), 9.0);
    }

    #[test]
    fn only_far_outliers_are_wild() {
        let mut targets: Vec<f64> = (0..1000).map(f64::from).collect();
        targets[5] = 50_000.0;
        assert_eq!(inlier_range(&targets), None);
        targets[6] = -1e12;
        assert_eq!(inlier_range(&targets), Some((0.0, 50_000.0)));
        assert_eq!(inlier_range(&[1.0, 2.0]), None);
    }
}
