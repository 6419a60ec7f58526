//! Choosing each feature's bins from the training rows.

use super::gaps::wide_gaps;
use super::{Binner, CategoryMap, Edges};
use crate::math::{narrow_threshold, widen_threshold};
use pml_model::internal::{ColumnView, column_view, stands_for_f32};
use pml_model::{Error, ErrorKind, Result, Samples};
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel;
use std::collections::BTreeMap;

/// Thresholds come from at most this many rows.
const SAMPLE_ROWS: usize = 100_000;

/// One feature's bins. The bin after the last value's holds the missing values.
pub(crate) struct FeatureBins {
    /// The feature's index in the samples.
    pub(crate) feature: usize,
    pub(crate) binner: Binner,
    /// For numbers, each bin's upper bound but the last's.
    pub(crate) thresholds: Vec<f64>,
    /// For categories, each bin's code.
    pub(crate) codes: Vec<u32>,
    /// How many rare categories have no bin and count as missing.
    pub(crate) pooled: usize,
}

impl FeatureBins {
    pub(crate) fn is_categorical(&self) -> bool {
        matches!(self.binner, Binner::Categories(_))
    }

    pub(crate) fn missing_bin(&self) -> usize {
        if self.is_categorical() { self.codes.len() } else { self.thresholds.len() + 1 }
    }
}

/// Bins for every feature that is not the same in all rows. Those with the fewest come first, so
/// that neighbours can share a byte.
pub(crate) fn choose_bins(samples: &Samples, most: usize) -> Result<Vec<FeatureBins>> {
    let rows = samples.rows();
    let taken = rows.min(SAMPLE_ROWS);
    // One row from each stretch, at a hashed place so that periodic data cannot hide values.
    let sample: Vec<usize> = (0..taken as u64)
        .map(|at| {
            let [start, end] = [at, at + 1].map(|at| at * rows as u64 / taken as u64);
            (start + mix(0, at) % (end - start)) as usize
        })
        .collect();
    let bins =
        parallel::map(rows * samples.features() > 1 << 15, 0..samples.features(), |feature| {
            let column = column_view(samples, feature);
            match samples.category_counts()[feature] {
                0 => Ok(number_bins(samples, feature, &sample, most)),
                count => category_bins(feature, column, rows, count, most),
            }
        });
    let mut bins: Vec<FeatureBins> =
        bins.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    bins.sort_by_key(|feature| feature.missing_bin().min(128));
    Ok(bins)
}

fn number_bins(
    samples: &Samples,
    feature: usize,
    sample: &[usize],
    most: usize,
) -> Option<FeatureBins> {
    let column = column_view(samples, feature);
    let is_narrow = stands_for_f32(samples, feature);
    let rows = samples.rows();
    let mut counts = value_counts(column, is_narrow, sample.iter().copied());
    if counts.len() < 2 && sample.len() < rows {
        // What sets a few rows apart may have been left out of the sample.
        counts = value_counts(column, is_narrow, 0..rows);
    }
    let has_gaps = || (0..rows).any(|row| column.get(row).is_nan());
    if counts.is_empty() || (counts.len() == 1 && !has_gaps()) {
        return None;
    }
    let thresholds = cuts(&counts, most).into_iter().map(|cut| {
        let threshold = between(counts[cut].0, counts[cut + 1].0);
        if is_narrow { widen_threshold(narrow_threshold(threshold)) } else { threshold }
    });
    let thresholds: Vec<f64> = thresholds.collect();
    let binner = Binner::Numbers(Edges::new(&thresholds, thresholds.len() as u8 + 1, false));
    Some(FeatureBins { feature, binner, thresholds, codes: Vec::new(), pooled: 0 })
}

/// The distinct values that are not missing, in order, each with its number of rows.
fn value_counts(
    column: ColumnView<'_>,
    is_narrow: bool,
    rows: impl Iterator<Item = usize>,
) -> Vec<(f64, usize)> {
    fn tally<K: PartialEq + Copy>(sorted: Vec<K>, value: impl Fn(K) -> f64) -> Vec<(f64, usize)> {
        let runs = sorted.chunk_by(|a, b| a == b).map(|run| (value(run[0]), run.len()));
        runs.filter(|(value, _)| !value.is_nan()).collect()
    }
    // Integers that sort as the floats do, which is quicker. Adding zero turns -0 into 0.
    if is_narrow {
        let flip = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
        let keys = rows.map(|row| flip((column.get(row) as f32 + 0.0).to_bits() as i32));
        return tally(radix_sorted(keys.collect()), |key| {
            f64::from(f32::from_bits(flip(key) as u32))
        });
    }
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let mut keys: Vec<i64> =
        rows.map(|row| flip((column.get(row) + 0.0).to_bits() as i64)).collect();
    keys.sort_unstable();
    tally(keys, |key| f64::from_bits(flip(key) as u64))
}

/// Three passes of eleven bits, less those in which all keys agree.
fn radix_sorted(mut keys: Vec<i32>) -> Vec<i32> {
    const DIGITS: usize = 1 << 11;
    let varying = keys.iter().fold(0, |bits, key| bits | (key ^ keys[0])) as u32;
    let mut spare = vec![0; keys.len()];
    // Whole numbers differ in their high bits only, so the passes start at the lowest that varies.
    for shift in (varying.trailing_zeros()..32 - varying.leading_zeros()).step_by(11) {
        let digit = |key: i32| ((key ^ i32::MIN) as u32 >> shift) as usize % DIGITS;
        let mut places = [0u32; DIGITS];
        let mut next = 0;
        keys.iter().for_each(|&key| places[digit(key)] += 1);
        places.iter_mut().for_each(|place| next += std::mem::replace(place, next));
        for &key in &keys {
            spare[places[digit(key)] as usize] = key;
            places[digit(key)] += 1;
        }
        std::mem::swap(&mut keys, &mut spare);
    }
    keys
}

/// The indices of the values that end a bin. Bins hold about equal numbers of rows, except that a
/// very common or infinite value has one to itself, and that none spans a wide gap.
fn cuts(counts: &[(f64, usize)], most: usize) -> Vec<usize> {
    if counts.len() <= most {
        return (0..counts.len() - 1).collect();
    }
    let total: usize = counts.iter().map(|&(_, rows)| rows).sum();
    let alone = |&(value, rows): &(f64, usize)| rows * most >= total || value.is_infinite();
    let mut rows_left: usize = counts.iter().filter(|c| !alone(c)).map(|&(_, rows)| rows).sum();
    let mut alone_left = counts.iter().filter(|count| alone(count)).count();
    let mut gaps = wide_gaps(counts, most);
    gaps.retain(|&at| !alone(&counts[at]) && !alone(&counts[at + 1]));
    let mut gaps_left = gaps.as_slice();
    let mut cuts = Vec::new();
    let mut held = 0;
    for (at, pair) in counts.windows(2).enumerate() {
        let ends_alone = alone(&pair[0]);
        let next_rows = pair[1].1;
        if ends_alone {
            alone_left -= 1;
        } else {
            held += pair[0].1;
        }
        let is_gap = gaps_left.first() == Some(&at);
        gaps_left = &gaps_left[usize::from(is_gap)..];
        // A gap ends its bin half full, on average.
        let reserved = alone_left + gaps_left.len().div_ceil(2);
        let bins_left = (most - cuts.len()).saturating_sub(reserved).max(1);
        let is_full = (2 * held + next_rows) * bins_left > 2 * rows_left;
        let has_room = cuts.len() + gaps_left.len() + 1 < most;
        if (is_gap || ends_alone || alone(&pair[1]) || is_full) && has_room {
            cuts.push(at);
            rows_left -= std::mem::take(&mut held);
        }
    }
    cuts
}

/// A threshold from `low` to below `high`. Every finite value stays apart from an infinite one.
fn between(low: f64, high: f64) -> f64 {
    let halfway = if high == f64::INFINITY { f64::MAX } else { low.midpoint(high) };
    if (low..high).contains(&halfway) { halfway } else { low }
}

fn category_bins(
    feature: usize,
    column: ColumnView<'_>,
    rows: usize,
    count: usize,
    most: usize,
) -> Result<Option<FeatureBins>> {
    let mut low = vec![0usize; count.min(1 << 16)];
    let mut high = BTreeMap::new();
    for row in 0..rows {
        let value = column.get(row);
        let code = value as i32;
        if f64::from(code) == value && usize::try_from(code).is_ok_and(|code| code < count) {
            *low.get_mut(code as usize).unwrap_or_else(|| high.entry(code as u32).or_insert(0)) +=
                1;
        } else if !value.is_nan() {
            let message = format!(
                "feature {feature} is categorical, so {value} should be NaN or a whole number \
                 from 0 to {}",
                count - 1
            );
            return Err(Error::new(ErrorKind::Data, message).at_row(row as u64 + 1));
        }
    }
    let mut seen: Vec<(u32, usize)> = (0..).zip(low).chain(high).filter(|c| c.1 > 0).collect();
    seen.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
    if seen.first().is_none_or(|&(_, commonest)| commonest == rows) {
        return Ok(None);
    }
    let codes: Vec<u32> = seen.iter().take(most).map(|&(code, _)| code).collect();
    let missing = codes.len() as u8;
    let pooled = seen.len() - codes.len();
    let map = CategoryMap::new(codes.iter().copied().zip(0..=255).collect(), 0.0, missing, missing);
    let binner = Binner::Categories(map);
    Ok(Some(FeatureBins { feature, binner, thresholds: Vec::new(), codes, pooled }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_are_even_and_a_common_value_stands_alone() {
        let even: Vec<(f64, usize)> = (0..1000).map(|value| (f64::from(value), 1)).collect();
        assert_eq!(cuts(&even, 4), [249, 499, 749]);
        let mut lumpy = even;
        lumpy[500].1 = 9000;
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
                counts.extend((0..size).map(|_| (20.0 * f64::from(cluster) + rng.normal(), 1)));
                ends.push(counts.len() - 1);
            }
            counts.sort_by(|a, b| a.0.total_cmp(&b.0));
            let found = cuts(&counts, 255);
            assert!(found.len() < 255);
            assert!(ends[..ends.len() - 1].iter().all(|end| found.contains(end)), "{clusters}");
            let most_rows = 3 * counts.len().div_ceil(255);
            assert!(found.windows(2).all(|pair| pair[1] - pair[0] <= most_rows), "{clusters}");
        }
    }

    #[test]
    fn smooth_values_have_no_wide_gap_and_a_sentinel_has_one() {
        let mut rng = pml_tensor::Rng::new(2);
        let mut counts: Vec<(f64, usize)> = (0..100_000).map(|_| (rng.uniform(), 1)).collect();
        counts.sort_by(|a, b| a.0.total_cmp(&b.0));
        assert!(wide_gaps(&counts, 255).is_empty());
        counts.insert(0, (-999.0, 30));
        assert_eq!(cuts(&counts, 255)[0], 0);
        // The only cut of two bins is worth more in the middle.
        assert!(cuts(&counts, 2)[0] > 40_000);
    }

    #[test]
    fn the_radix_sort_agrees_with_the_standard_one() {
        let mut rng = pml_tensor::Rng::new(1);
        for mask in [-1, 0, 0x7f0, i32::MIN | 0x30_0000] {
            let mut keys: Vec<i32> = (0..3000).map(|_| rng.next_u64() as i32 & mask).collect();
            let sorted = radix_sorted(keys.clone());
            keys.sort_unstable();
            assert_eq!(sorted, keys);
        }
    }

    #[test]
    fn thresholds_separate_neighbours_and_infinities() {
        assert_eq!(between(1.0, 2.0), 1.5);
        let odd = 1.0f64.next_up();
        assert_eq!(between(odd, odd.next_up()), odd);
        assert_eq!(between(9.0, f64::INFINITY), f64::MAX);
        assert_eq!(between(f64::NEG_INFINITY, 9.0), f64::NEG_INFINITY);
    }
}
