//! Quantile binning: thresholds that give a numeric feature's bins about equal numbers of rows.

use super::value_counts::ValueCount;
use super::wide_gaps::wide_gaps;

/// The upper bound of each bin but the last, for one or more sorted distinct values.
pub(super) fn quantile_thresholds(counts: &[ValueCount], max_bins: usize) -> Vec<f64> {
    let threshold = |cut: usize| threshold_between(counts[cut].value, counts[cut + 1].value);
    cuts(counts, max_bins).into_iter().map(threshold).collect()
}

/// The indices of the values that end a bin. Bins hold about equal numbers of rows, except that a
/// very common or infinite value has one to itself, and that none spans a wide gap.
fn cuts(counts: &[ValueCount], max_bins: usize) -> Vec<usize> {
    if counts.len() <= max_bins {
        return (0..counts.len() - 1).collect();
    }
    let total: usize = counts.iter().map(|count| count.rows).sum();
    let is_alone = |count: &ValueCount| count.rows * max_bins >= total || count.value.is_infinite();
    let mut rows_left: usize =
        counts.iter().filter(|count| !is_alone(count)).map(|count| count.rows).sum();
    let mut alone_left = counts.iter().filter(|count| is_alone(count)).count();
    let mut gaps = wide_gaps(counts, max_bins);
    gaps.retain(|&at| !is_alone(&counts[at]) && !is_alone(&counts[at + 1]));
    let mut gaps_left = gaps.as_slice();
    let mut cuts = Vec::new();
    let mut rows_in_bin = 0;
    for (at, (count, next)) in counts.iter().zip(&counts[1..]).enumerate() {
        let ends_alone = is_alone(count);
        if ends_alone {
            alone_left -= 1;
        } else {
            rows_in_bin += count.rows;
        }
        let is_gap = gaps_left.first() == Some(&at);
        gaps_left = &gaps_left[usize::from(is_gap)..];
        // A gap ends its bin half full, on average.
        let reserved = alone_left + gaps_left.len().div_ceil(2);
        let bins_left = (max_bins - cuts.len()).saturating_sub(reserved).max(1);
        let is_full = (2 * rows_in_bin + next.rows) * bins_left > 2 * rows_left;
        let has_room = cuts.len() + gaps_left.len() + 1 < max_bins;
        if (is_gap || ends_alone || is_alone(next) || is_full) && has_room {
            cuts.push(at);
            rows_left -= std::mem::take(&mut rows_in_bin);
        }
    }
    cuts
}

/// A threshold from `low` to below `high`. Every finite value stays apart from an infinite one.
fn threshold_between(low: f64, high: f64) -> f64 {
    let halfway = if high == f64::INFINITY { f64::MAX } else { low.midpoint(high) };
    if (low..high).contains(&halfway) { halfway } else { low }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn single(value: f64) -> ValueCount {
        ValueCount { value, rows: 1 }
    }

    #[test]
    fn bins_are_even_and_a_common_value_stands_alone() {
        let even: Vec<ValueCount> = (0..1000).map(|value| single(f64::from(value))).collect();
        assert_eq!(cuts(&even, 4), [249, 499, 749]);
        let mut lumpy = even;
        lumpy[500].rows = 9000;
        assert_eq!(cuts(&lumpy, 5), [249, 499, 500, 750]);
    }

    #[test]
    fn every_wide_gap_is_cut_and_the_bins_stay_even() {
        let mut rng = pml_tensor::Rng::new(1);
        for (clusters, largest) in [(3, 200), (3, 30_000), (40, 300), (120, 100)] {
            let mut counts = Vec::new();
            let mut ends = Vec::new();
            for cluster in 0..clusters {
                let size = largest / 2 + rng.below(largest / 2);
                counts.extend((0..size).map(|_| single(20.0 * f64::from(cluster) + rng.normal())));
                ends.push(counts.len() - 1);
            }
            counts.sort_by(|a, b| a.value.total_cmp(&b.value));
            let found = cuts(&counts, 255);
            assert!(found.len() < 255);
            assert!(ends[..ends.len() - 1].iter().all(|end| found.contains(end)), "{clusters}");
            let max_rows = 3 * counts.len().div_ceil(255);
            assert!(found.windows(2).all(|pair| pair[1] - pair[0] <= max_rows), "{clusters}");
        }
    }

    #[test]
    fn smooth_values_have_no_wide_gap_and_a_sentinel_has_one() {
        let mut rng = pml_tensor::Rng::new(2);
        let mut counts: Vec<ValueCount> = (0..100_000).map(|_| single(rng.uniform())).collect();
        counts.sort_by(|a, b| a.value.total_cmp(&b.value));
        assert!(wide_gaps(&counts, 255).is_empty());
        counts.insert(0, ValueCount { value: -999.0, rows: 30 });
        assert_eq!(cuts(&counts, 255)[0], 0);
        // The only cut of two bins is worth more in the middle.
        assert!(cuts(&counts, 2)[0] > 40_000);
    }

    #[test]
    fn thresholds_separate_neighbours_and_infinities() {
        assert_eq!(threshold_between(1.0, 2.0), 1.5);
        let odd = 1.0f64.next_up();
        assert_eq!(threshold_between(odd, odd.next_up()), odd);
        assert_eq!(threshold_between(9.0, f64::INFINITY), f64::MAX);
        assert_eq!(threshold_between(f64::NEG_INFINITY, 9.0), f64::NEG_INFINITY);
    }
}
