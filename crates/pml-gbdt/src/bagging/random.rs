//! The splits of extra trees on numbers: one threshold at random, which needs no histogram.

use super::splitter::{Candidate, Row, Splitter, Totals};
use crate::binning::BinMapper;
use crate::routing::BinPredicate;
use fearless_simd::{dispatch, prelude::*, u8x16};
use pml_tensor::Rng;
use pml_tensor::internal::simd::{level, vectorize};

const LANES: usize = 16;

/// Roughly where each bin of a feature lies, so that thresholds are uniform in value and not in rank.
pub(super) fn bin_centres(mapper: &BinMapper) -> Vec<f64> {
    // Quartered, so that no difference overflows.
    let edges: Vec<f64> =
        mapper.thresholds.iter().map(|edge| edge.clamp(f64::MIN, f64::MAX) / 4.0).collect();
    let [first, second, ..] = edges[..] else { return vec![0.0, 1.0] };
    let (before, last) = (edges[edges.len() - 2], edges[edges.len() - 1]);
    let mut centres = vec![first - (second - first) / 2.0];
    centres.extend(edges.windows(2).map(|pair| pair[0].midpoint(pair[1])));
    centres.push(last + (last - before) / 2.0);
    centres
}

/// A node's rows as vectors. The last vector is filled with rows of no weight.
#[derive(Default)]
pub(super) struct RandomSplitter {
    weights: Vec<[f64; LANES]>,
    /// Weight times target.
    sums: Vec<[f64; LANES]>,
    /// Of the feature that was gathered last.
    bins: Vec<[u8; LANES]>,
    right_classes: Vec<f64>,
}

impl RandomSplitter {
    /// Turns to the node of these `rows`.
    pub(super) fn enter(&mut self, rows: &[Row]) {
        let vectors = rows.len().div_ceil(LANES);
        self.bins.resize(vectors, [0; LANES]);
        for values in [&mut self.weights, &mut self.sums] {
            values.resize(vectors, [0.0; LANES]);
            values[vectors - 1] = [0.0; LANES];
        }
        let slots = self.weights.as_flattened_mut().iter_mut().zip(self.sums.as_flattened_mut());
        for ((weight, sum), row) in slots.zip(rows) {
            *weight = f64::from(row.weight);
            *sum = *weight * row.target;
        }
    }

    /// Draws a split of the node's `rows` by one feature, unless they all have the same bin.
    pub(super) fn draw(
        &mut self,
        rows: &[Row],
        bin_of: impl Fn(u32) -> u8,
        missing: u8,
        centres: &[f64],
        rng: &mut Rng,
    ) -> Option<(u8, u8)> {
        self.bins[rows.len().div_ceil(LANES) - 1] = [bin_of(rows[0].id); LANES];
        let bins = self.bins.as_flattened_mut();
        bins.iter_mut().zip(rows).for_each(|(bin, row)| *bin = bin_of(row.id));
        let (lowest, mut highest) = bin_range(&self.bins);
        if lowest == highest {
            return None;
        }
        let mut last = missing;
        if highest == missing {
            let present = self.bins.as_flattened().iter().filter(|&&bin| bin != missing);
            highest = present.fold(lowest, |highest, &bin| highest.max(bin));
            // Being missing may be what matters, so one split in three is by that alone.
            match rng.below(3) {
                choice if choice == 0 || lowest == highest => return Some((missing, missing)),
                choice => last -= u8::from(choice == 1),
            }
        }
        let (low, high) = (centres[usize::from(lowest)], centres[usize::from(highest)]);
        let threshold = low + rng.uniform() * (high - low);
        let first = centres.partition_point(|&centre| centre <= threshold);
        Some((first.clamp(usize::from(lowest) + 1, highest.into()) as u8, last))
    }

    /// Scores the split that sends the bins from `first` to `last` right, if it is allowed.
    pub(super) fn score(
        &mut self,
        splitter: &Splitter,
        rows: &[Row],
        (first, last): (u8, u8),
        missing: u8,
    ) -> Option<Candidate> {
        let bins = self.bins.as_flattened();
        let goes_right = |bin: u8| (first..=last).contains(&bin);
        let mut right = right_totals(self, first, last);
        right.rows -= u32::from(goes_right(bins[0])) * (bins.len() - rows.len()) as u32;
        let node = splitter.node;
        let left_weight = node.weight - right.weight;
        if right.rows.min(node.rows - right.rows) < splitter.min_leaf_rows || left_weight <= 0.0 {
            return None;
        }
        let mut squares = [(node.sum - right.sum) * (node.sum - right.sum), right.sum * right.sum];
        if !splitter.node_classes.is_empty() {
            self.right_classes.clear();
            self.right_classes.resize(splitter.node_classes.len(), 0.0);
            for (row, &bin) in rows.iter().zip(bins) {
                self.right_classes[row.target as usize] +=
                    f64::from(row.weight) * f64::from(goes_right(bin));
            }
            squares = [0.0; 2];
            for (all, right) in splitter.node_classes.iter().zip(&self.right_classes) {
                squares = [squares[0] + (all - right) * (all - right), squares[1] + right * right];
            }
        }
        // Without any here, missing values follow the most rows.
        let missing_goes_left =
            last < missing || (left_weight > right.weight && bin_range(&self.bins).1 < missing);
        Some(Candidate {
            score: squares[0] / left_weight + squares[1] / right.weight,
            right: BinPredicate::range(first, missing - u8::from(missing_goes_left)),
        })
    }
}

/// The lowest and the highest of `bins`.
fn bin_range(bins: &[[u8; LANES]]) -> (u8, u8) {
    dispatch!(level(), simd => {
        let mut lowest = u8x16::splat(simd, u8::MAX);
        let mut highest = u8x16::splat(simd, 0);
        for bins in bins {
            let bins = u8x16::load_array_ref(simd, bins);
            lowest = lowest.min(bins);
            highest = highest.max(bins);
        }
        let lowest = lowest.to_array().into_iter().fold(u8::MAX, u8::min);
        (lowest, highest.to_array().into_iter().fold(0, u8::max))
    })
}

/// Of the rows whose bin is from `first` to `last`, with the padding.
fn right_totals(node: &RandomSplitter, first: u8, last: u8) -> Totals {
    vectorize(
        #[inline(always)]
        |_| {
            let mut weights = [0.0; LANES];
            let mut sums = [0.0; LANES];
            let mut rows = [0_u32; LANES];
            for ((bins, own_weights), own_sums) in
                node.bins.iter().zip(&node.weights).zip(&node.sums)
            {
                for lane in 0..LANES {
                    let goes_right = bins[lane].wrapping_sub(first) <= last - first;
                    let mask = u64::from(goes_right).wrapping_neg();
                    weights[lane] += f64::from_bits(own_weights[lane].to_bits() & mask);
                    sums[lane] += f64::from_bits(own_sums[lane].to_bits() & mask);
                    rows[lane] += u32::from(goes_right);
                }
            }
            Totals { weight: total(weights), sum: total(sums), rows: rows.iter().sum() }
        },
    )
}

/// By halves, in the same order on every processor.
#[inline(always)]
fn total(lanes: [f64; LANES]) -> f64 {
    let eight: [f64; 8] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
    let four: [f64; 4] = std::array::from_fn(|lane| eight[lane] + eight[lane + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drawn_split_scores_as_its_two_sides_do() {
        let mut rng = Rng::new(3);
        let centres: Vec<f64> = (0..9).map(f64::from).collect();
        let mut random = RandomSplitter::default();
        for (count, classes) in (5..80).zip([0, 3].into_iter().cycle()) {
            // Bin 9 is for missing values.
            let bins: Vec<u8> = (0..count).map(|_| rng.below(8 + count % 3) as u8).collect();
            let row = |id| Row { id, weight: 0.5 + id as f32, target: rng.below(3) as f64 };
            let rows: Vec<Row> = (0..count as u32).map(row).collect();
            let score_of = |rows: &[Row]| {
                let mut splitter = Splitter::new(classes, 1, true);
                splitter.enter(rows);
                splitter.unsplit_score()
            };
            let mut splitter = Splitter::new(classes, 1, true);
            splitter.enter(&rows);
            random.enter(&rows);
            let drawn = random.draw(&rows, |id| bins[id as usize], 9, &centres, &mut rng).unwrap();
            let found = random.score(&splitter, &rows, drawn, 9).unwrap();
            let (right, left): (Vec<Row>, Vec<Row>) =
                rows.iter().partition(|row| found.right.contains(bins[row.id as usize]));
            let plain = score_of(&left) + score_of(&right);
            assert!((found.score - plain).abs() < 1e-9, "{} is not {plain}", found.score);
        }
    }
}
