//! The splits of extra trees on numbers: one threshold at random, which needs no histogram.
//!
//! Several features are tried in one pass over a node's rows, each in a SIMD lane.

use super::splitter::{Candidate, Row, Splitter, Totals};
use crate::binning::BinMapper;
use crate::routing::BinPredicate;
use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*, u8x32, u8x64, u64x4, u64x8};
use pml_tensor::Rng;
use pml_tensor::internal::simd::level;
use std::array::from_fn;
use std::borrow::Cow;

/// The most features that are tried at once.
pub(super) const LANES: usize = 8;
const LOWEST_BITS: u64 = 0x0101_0101_0101_0101;
const BLOCK_FEATURES: usize = 32;
/// With more features, few of those that a node tries share a block.
const MAX_ROW_MAJOR_FEATURES: usize = 4 * BLOCK_FEATURES;

/// Ascending, and infinite past the last bin.
type Centres = [f64; 256];

/// What the nodes of all trees draw from.
pub(super) struct RandomFeatures<'a> {
    columns: &'a [Cow<'a, [u8]>],
    /// If the features are few, their bins again, with a row's side by side.
    blocks: Vec<Vec<[u8; BLOCK_FEATURES]>>,
    missing_bins: Vec<u8>,
    centres: Vec<Centres>,
}

impl<'a> RandomFeatures<'a> {
    pub(super) fn new(columns: &'a [Cow<'a, [u8]>], mappers: &[BinMapper]) -> Self {
        Self {
            columns,
            blocks: row_major_blocks(columns),
            missing_bins: mappers.iter().map(|mapper| mapper.missing_bin() as u8).collect(),
            centres: mappers.iter().map(|mapper| padded(&bin_centres(mapper))).collect(),
        }
    }

    /// The bins of `column` with the step from row to row, if a row's bins lie together.
    pub(super) fn row_major(&self, column: usize) -> Option<(&[u8], usize)> {
        let block = self.blocks.get(column / BLOCK_FEATURES)?;
        Some((&block.as_flattened()[column % BLOCK_FEATURES..], BLOCK_FEATURES))
    }
}

fn row_major_blocks(columns: &[Cow<'_, [u8]>]) -> Vec<Vec<[u8; BLOCK_FEATURES]>> {
    if columns.len() > MAX_ROW_MAJOR_FEATURES {
        return Vec::new();
    }
    let block = |columns: &[Cow<'_, [u8]>]| {
        let row = |row: usize| from_fn(|at| columns.get(at).map_or(0, |bins| bins[row]));
        (0..columns[0].len()).map(row).collect()
    };
    columns.chunks(BLOCK_FEATURES).map(block).collect()
}

/// Roughly where each bin of a feature lies, so that thresholds are uniform in value and not in rank.
fn bin_centres(mapper: &BinMapper) -> Vec<f64> {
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

fn padded(centres: &[f64]) -> Centres {
    from_fn(|bin| centres.get(bin).copied().unwrap_or(f64::INFINITY))
}

/// The bins that a node has of one feature.
#[derive(Clone, Copy)]
struct BinRange {
    lowest: u8,
    /// Of those that are not missing.
    highest: u8,
    has_missing: bool,
}

impl BinRange {
    /// The first and the last bin to send right, unless all rows have the same.
    #[inline(always)]
    fn draw(self, missing: u8, centres: &Centres, rng: &mut Rng) -> Option<(u8, u8)> {
        let Self { lowest, highest, has_missing } = self;
        if lowest == missing || (lowest == highest && !has_missing) {
            return None;
        }
        let mut last = missing;
        if has_missing {
            // Being missing may be what matters, so one split in three is by that alone.
            match rng.below(3) {
                choice if choice == 0 || lowest == highest => return Some((missing, missing)),
                choice => last -= u8::from(choice == 1),
            }
        }
        let (low, high) = (centres[usize::from(lowest)], centres[usize::from(highest)]);
        let threshold = low + rng.uniform() * (high - low);
        // A search of fixed length has no branch to miss, so those of the lanes overlap.
        let below = centres.partition_point(|&centre| centre <= threshold);
        Some((below.clamp(usize::from(lowest) + 1, highest.into()) as u8, last))
    }
}

#[derive(Default)]
pub(super) struct RandomSplitter {
    /// For each row of the node, a byte for each lane. Copies of the first fill the last vector.
    bins: Vec<[u64; 8]>,
    /// Each class's weight on the right, in each lane.
    right_classes: Vec<[f64; LANES]>,
    /// The columns of the last search.
    columns: Vec<usize>,
    /// Who went right in it: a byte for each row, and in that a bit for each lane.
    sides: Vec<u64>,
    /// The totals of those rows, in each lane.
    rights: [Totals; LANES],
    /// Whether all weights are 1 and all targets 0 or 1, as for two classes. Counting is then enough.
    only_counts: bool,
}

impl RandomSplitter {
    pub(super) fn new(classes: usize, rows: &[Row]) -> Self {
        let is_counted = |row: &Row| row.weight == 1.0 && [0.0, 1.0].contains(&row.target);
        let only_counts = classes == 0 && rows.iter().all(is_counted);
        Self { only_counts, ..Self::default() }
    }

    /// If the last search had `column`, what gives a bit for each of 64 rows from a place on: whether it
    /// goes right.
    pub(super) fn sides(&self, column: usize) -> Option<impl Fn(usize) -> u64> {
        let lane = self.columns.iter().position(|&own| own == column)?;
        // The product gathers the lowest bit of each byte.
        let eight = move |sides: &u64| {
            ((sides >> lane) & LOWEST_BITS).wrapping_mul(0x0102_0408_1020_4080) >> 56
        };
        Some(move |first: usize| {
            let words = self.sides[first / 8..].iter().take(8);
            words.rev().fold(0, |bits, sides| (bits << 8) | eight(sides))
        })
    }

    /// Likewise the totals of both sides of the `node`, if they are counts and so subtract exactly.
    pub(super) fn child_totals(&self, column: usize, node: Totals) -> Option<[Totals; 2]> {
        let lane =
            self.columns.iter().position(|&own| own == column).filter(|_| self.only_counts)?;
        let right = self.rights[lane];
        let Totals { weight, sum, rows } = right;
        Some([
            Totals { weight: node.weight - weight, sum: node.sum - sum, rows: node.rows - rows },
            right,
        ])
    }

    /// Draws a split of the node's `rows` by each of up to [`LANES`] `columns`. Each that is not
    /// constant goes to `offer`, with its split if that is allowed.
    pub(super) fn search(
        &mut self,
        features: &RandomFeatures<'_>,
        splitter: &Splitter,
        rows: &[Row],
        columns: &[usize],
        rng: &mut Rng,
        mut offer: impl FnMut(usize, Option<Candidate>),
    ) {
        let missing = from_fn(|lane| columns.get(lane).map_or(0, |&at| features.missing_bins[at]));
        let ranges = dispatch!(level(), simd => {
            self.gather(simd, features, rows, columns);
            self.ranges(simd, missing)
        });
        let drawn: [_; LANES] = from_fn(|lane| {
            ranges[lane].draw(missing[lane], &features.centres[*columns.get(lane)?], rng)
        });
        self.columns.clear();
        self.columns.extend(columns);
        self.right_classes.clear();
        self.right_classes.resize(splitter.node_classes.len(), [0.0; LANES]);
        let sent_right = drawn.map(Option::unwrap_or_default);
        self.rights = dispatch!(level(), simd => self.add_up(simd, rows, sent_right));

        for (lane, &column) in columns.iter().enumerate() {
            let Some((first, last)) = drawn[lane] else { continue };
            let right = self.rights[lane];
            // Without any here, missing values follow the most rows.
            let is_left_heavier = splitter.node.weight > 2.0 * right.weight;
            let last = last - u8::from(is_left_heavier && !ranges[lane].has_missing);
            let candidate = |score| Candidate { score, right: BinPredicate::range(first, last) };
            offer(column, self.score(splitter, lane, right).map(candidate));
        }
    }

    #[inline(always)]
    fn gather<S: Simd>(
        &mut self,
        simd: S,
        features: &RandomFeatures<'_>,
        rows: &[Row],
        columns: &[usize],
    ) {
        self.bins.resize(rows.len().div_ceil(8), [0; 8]);
        let bins = self.bins.as_flattened_mut();
        if features.blocks.is_empty() {
            bins.fill(0);
            for (lane, &column) in columns.iter().enumerate() {
                let column = &features.columns[column][..];
                for (bins, row) in bins.iter_mut().zip(rows) {
                    *bins |= u64::from(column[row.id as usize]) << (8 * lane);
                }
            }
        }
        for (at, block) in features.blocks.iter().enumerate() {
            // An index out of range gives zero, which leaves the other blocks' lanes as they are.
            let index = |&column: &usize| column.wrapping_sub(at * BLOCK_FEATURES).min(255) as u8;
            let indices = lanes(simd, from_fn(|lane| columns.get(lane).map_or(255, index)));
            let indices = indices.split().0;
            for (bins, row) in bins.iter_mut().zip(rows) {
                let all = u8x32::load_array_ref(simd, &block[row.id as usize]);
                let earlier = if at == 0 { 0 } else { *bins };
                *bins = earlier | all.swizzle_dyn_precise(indices).bitcast::<u64x4<S>>()[0];
            }
        }
        let first = bins[0];
        bins[rows.len()..].fill(first);
    }

    #[inline(always)]
    fn ranges<S: Simd>(&self, simd: S, missing: [u8; LANES]) -> [BinRange; LANES] {
        let zero = u8x64::splat(simd, 0);
        let missing_bins = lanes(simd, missing);
        let mut lowest = u8x64::splat(simd, u8::MAX);
        let mut highest = zero;
        let mut highest_present = zero;
        for bins in &self.bins {
            let bins: u8x64<S> = u64x8::load_array_ref(simd, bins).bitcast();
            lowest = lowest.min(bins);
            highest = highest.max(bins);
            highest_present = highest_present.max(bins.simd_eq(missing_bins).select(zero, bins));
        }
        let lowest = lane_maxima(!lowest).map(|flipped| !flipped);
        let highest = lane_maxima(highest);
        let highest_present = lane_maxima(highest_present);
        from_fn(|lane| BinRange {
            lowest: lowest[lane],
            highest: highest_present[lane],
            has_missing: highest[lane] == missing[lane],
        })
    }

    /// In each lane, the totals of the rows from its first to its last bin.
    #[inline(always)]
    fn add_up<S: Simd>(
        &mut self,
        simd: S,
        rows: &[Row],
        sent_right: [(u8, u8); LANES],
    ) -> [Totals; LANES] {
        let first = lanes(simd, sent_right.map(|(first, _)| first));
        let last = lanes(simd, sent_right.map(|(_, last)| last));
        let zero = f64x8::splat(simd, 0.0);
        let mut weights = zero;
        let mut sums = zero;
        let mut counts = [0; LANES];
        let mut one_counts = [0; LANES];
        self.sides.resize(self.bins.len(), 0);
        for ((bins, kept), rows) in self.bins.iter().zip(&mut self.sides).zip(rows.chunks(8)) {
            let bins: u8x64<S> = u64x8::load_array_ref(simd, bins).bitcast();
            let sides = (bins.simd_ge(first) & bins.simd_le(last)).to_bitmask();
            let sides = sides & (u64::MAX >> (64 - 8 * rows.len()));
            *kept = sides;
            count_lanes(sides, &mut counts);
            if self.only_counts {
                let flag = |flags: u64, row: &Row| (flags << 8) | u64::from(row.target > 0.0);
                let ones = rows.iter().rev().fold(0, flag) * 0xff;
                count_lanes(sides & ones, &mut one_counts);
                continue;
            }
            for (row, sides) in rows.iter().zip(sides.to_le_bytes()) {
                let goes_right = mask64x8::from_bitmask(simd, sides.into());
                let weight = goes_right.select(f64x8::splat(simd, row.weight.into()), zero);
                if self.right_classes.is_empty() {
                    sums += weight * row.target;
                } else {
                    let class = &mut self.right_classes[row.target as usize];
                    *class = (f64x8::load_array_ref(simd, class) + weight).to_array();
                }
                weights += weight;
            }
        }
        if self.only_counts {
            weights = f64x8::load_array(simd, counts.map(f64::from));
            sums = f64x8::load_array(simd, one_counts.map(f64::from));
        }
        from_fn(|lane| Totals { weight: weights[lane], sum: sums[lane], rows: counts[lane] })
    }

    /// That of the split in `lane`, if it is allowed.
    fn score(&self, splitter: &Splitter, lane: usize, right: Totals) -> Option<f64> {
        let node = splitter.node;
        let left_weight = node.weight - right.weight;
        if right.rows.min(node.rows - right.rows) < splitter.min_leaf_rows || left_weight <= 0.0 {
            return None;
        }
        let (mut left_squares, mut right_squares) = match self.right_classes.is_empty() {
            true => ((node.sum - right.sum) * (node.sum - right.sum), right.sum * right.sum),
            false => (0.0, 0.0),
        };
        for (all, right) in splitter.node_classes.iter().zip(&self.right_classes) {
            left_squares += (all - right[lane]) * (all - right[lane]);
            right_squares += right[lane] * right[lane];
        }
        Some(left_squares / left_weight + right_squares / right.weight)
    }
}

#[inline(always)]
fn count_lanes(sides: u64, counts: &mut [u32; LANES]) {
    for (lane, count) in counts.iter_mut().enumerate() {
        *count += (sides & (LOWEST_BITS << lane)).count_ones();
    }
}

/// A byte for each lane, repeated for eight rows.
#[inline(always)]
fn lanes<S: Simd>(simd: S, bytes: [u8; LANES]) -> u8x64<S> {
    u64x8::splat(simd, u64::from_le_bytes(bytes)).bitcast()
}

/// Each lane's greatest byte among eight rows.
#[inline(always)]
fn lane_maxima<S: Simd>(bytes: u8x64<S>) -> [u8; LANES] {
    let (low, high) = bytes.split();
    let (low, high) = low.max(high).split();
    let two_rows = low.max(high).to_array();
    from_fn(|lane| two_rows[lane].max(two_rows[lane + LANES]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MISSING: u8 = 9;

    #[test]
    fn drawn_splits_score_as_their_two_sides_do() {
        let mut rng = Rng::new(3);
        for count in 5..80 {
            let classes = [0, 0, 0, 3][count % 4];
            let width = [LANES, 70, 200][count % 3];
            // The first column is constant, and every other one has gaps.
            let bin = |at: usize, rng: &mut Rng| match rng.below(6) {
                _ if at == 0 => 4,
                0 if at % 2 == 1 => MISSING,
                _ => rng.below(9) as u8,
            };
            let bins: Vec<Cow<'_, [u8]>> =
                (0..width).map(|at| (0..count).map(|_| bin(at, &mut rng)).collect()).collect();
            let features = RandomFeatures {
                columns: &bins,
                blocks: row_major_blocks(&bins),
                missing_bins: vec![MISSING; width],
                centres: vec![padded(&Vec::from_iter((0..MISSING).map(f64::from))); width],
            };
            let row = |id| Row {
                id,
                weight: if count % 2 == 0 { 1.0 } else { 0.5 + id as f32 },
                target: rng.below(classes.max(2)) as f64,
            };
            let rows: Vec<Row> = (0..count as u32).map(row).collect();
            let entered = |rows: &[Row]| {
                let mut splitter = Splitter::new(classes, 1, true);
                splitter.enter(rows);
                splitter
            };

            let columns: Vec<usize> = (0..LANES).map(|lane| lane * (width - 1) / 7).collect();
            let mut offered = Vec::new();
            let mut random = RandomSplitter::new(classes, &rows);
            random.search(&features, &entered(&rows), &rows, &columns, &mut rng, |at, found| {
                let found = found.unwrap();
                let (right, left): (Vec<Row>, Vec<Row>) =
                    rows.iter().partition(|row| found.right.contains(bins[at][row.id as usize]));
                let plain = entered(&left).unsplit_score() + entered(&right).unsplit_score();
                assert!((found.score - plain).abs() < 1e-9, "{} is not {plain}", found.score);
                offered.push((at, found.right));
            });
            for &(at, right) in &offered {
                let sides = random.sides(at).unwrap();
                let goes_right = |row: usize| (sides(row / 64 * 64) >> (row % 64)) & 1 == 1;
                assert!((0..count).all(|row| goes_right(row) == right.contains(bins[at][row])));
            }
            let offered = Vec::from_iter(offered.into_iter().map(|(at, _)| at));
            let varies = |at: &usize| bins[*at].iter().any(|&bin| bin != bins[*at][0]);
            assert_eq!(offered, Vec::from_iter(columns.into_iter().filter(varies)));
        }
    }
}
