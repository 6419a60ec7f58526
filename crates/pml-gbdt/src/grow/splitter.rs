//! Finding a node's best split in its histograms.

use super::gain::{Bounds, FORBIDDEN, NodeStats, Scorer, Scores, bin_with_score};
use super::histogram::{
    BinBlock, FeatureBlocks, Histogram, bin_sums, cell, per_bin_sums, set_cell,
};
use super::split::{MAX_CAT_THRESHOLD, NodeSplit, SplitCandidate};
use super::sums::Sums;
use crate::binning::{BinMapper, FeatureGroup};
use crate::routing::BinPredicate;
use crate::settings::ResolvedSettings;
use fearless_simd::{Level, dispatch, prelude::*};
use pml_tensor::Rng;
use pml_tensor::internal::hash::mix;

/// Grouping categories by their own gradients overfits, so such splits pay this much more L2. It
/// also smooths their order. These are LightGBM's `cat_l2` and `cat_smooth`.
const CAT_L2: f64 = 10.0;
/// Rarer categories than this stay with the rest.
const MIN_CATEGORY_ROWS: i32 = 10;

/// Which binned features a split may choose among. The default allows all.
#[derive(Default)]
pub(super) struct FeatureMask(Vec<bool>);

impl FeatureMask {
    #[inline(always)]
    pub(super) fn allows(&self, column: usize) -> bool {
        self.0.get(column) != Some(&false)
    }
}

/// Searches the nodes of one tree.
pub(super) struct Splitter<'a> {
    pub(super) level: Level,
    pub(super) settings: &'a ResolvedSettings,
    pub(super) mappers: &'a [BinMapper],
    /// Each binned feature's monotone direction: 1, -1 or 0.
    pub(super) directions: &'a [i8],
    /// The binned features that this tree may use.
    pub(super) tree_features: Vec<usize>,
    /// Whether a threshold moves to the middle of the bins that are empty in its node.
    pub(super) centers_thresholds: bool,
}

impl<'a> Splitter<'a> {
    /// Column sampling by node: a random part of the tree's features.
    pub(super) fn sample_node_features(&self, key: u64) -> FeatureMask {
        let share = self.settings.node_column_sample;
        if share >= 1.0 && self.tree_features.len() == self.mappers.len() {
            return FeatureMask::default();
        }
        let mut allowed = vec![false; self.mappers.len()];
        for feature in sample_features(self.tree_features.clone(), share, key) {
            allowed[feature] = true;
        }
        FeatureMask(allowed)
    }

    /// `key` seeds the node's random thresholds.
    pub(super) fn search(
        &self,
        node: NodeStats<'a>,
        allowed: FeatureMask,
        key: u64,
    ) -> NodeSearch<'a> {
        let Self { level, mappers, directions, centers_thresholds, .. } = *self;
        NodeSearch { level, node, mappers, directions, allowed, key, centers_thresholds }
    }

    /// Under a monotone split, everything on the lower side must stay below the higher side.
    pub(super) fn child_bounds(&self, node: NodeStats<'_>, split: &NodeSplit) -> [Bounds; 2] {
        let middle = node.value(split.left).midpoint(node.value(node.sums - split.left));
        let lower = Bounds { high: middle, ..node.bounds };
        let upper = Bounds { low: middle, ..node.bounds };
        match self.directions[split.column] {
            0 => [node.bounds; 2],
            1 => [lower, upper],
            _ => [upper, lower],
        }
    }
}

/// A random `share` of `features`; at least one.
pub(super) fn sample_features(mut features: Vec<usize>, share: f64, key: u64) -> Vec<usize> {
    if share < 1.0 {
        Rng::new(key).shuffle(&mut features);
        features.truncate(((features.len() as f64 * share).round() as usize).max(1));
    }
    features
}

/// The search over one node. Its methods take a feature's `column` with its running `totals`.
pub(super) struct NodeSearch<'a> {
    level: Level,
    pub(super) node: NodeStats<'a>,
    pub(super) mappers: &'a [BinMapper],
    pub(super) directions: &'a [i8],
    allowed: FeatureMask,
    key: u64,
    centers_thresholds: bool,
}

/// The best candidate so far, which becomes a [`NodeSplit`] only if it stays the best.
struct BestSplit {
    score: f32,
    column: usize,
    candidate: Option<SplitCandidate>,
}

impl BestSplit {
    #[inline(always)]
    fn offer(&mut self, score: f32, column: usize, candidate: impl FnOnce() -> SplitCandidate) {
        if score > self.score {
            *self = Self { score, column, candidate: Some(candidate()) };
        }
    }
}

impl NodeSearch<'_> {
    /// The best split on any feature of `group`.
    pub(super) fn best_in(&self, group: &FeatureGroup, histogram: &Histogram) -> Option<NodeSplit> {
        let scorer = Scorer::new(&self.node, 0.0);
        let mut best = BestSplit { score: FORBIDDEN, column: 0, candidate: None };
        let mut scores = [[0.0; 16]; 16];
        let mut per_bin = Vec::new();
        let mut room = FeatureBlocks::default();
        let sums = self.node.sums;
        dispatch!(self.level, simd => {
            for (at, slot) in histogram.splittable(group, self.node.settings.min_leaf_rows) {
                let column = group.features.start + at;
                if !self.allowed.allows(column) {
                    continue;
                }
                let totals = histogram.totals_in(simd, group, slot, sums, &mut room);
                if !self.mappers[column].is_categorical() {
                    self.try_thresholds(simd, &scorer, column, totals, &mut scores, &mut best);
                    continue;
                }
                per_bin_sums(simd, totals, &mut per_bin);
                let score = scorer.score(simd, &per_bin, Sums::default(), 0, &mut scores);
                best.offer(
                    score,
                    column,
                    #[inline(always)]
                    || SplitCandidate::OneHot(bin_with_score(simd, &scores, score)),
                );
                if self.mappers[column].missing_bin() > self.node.settings.one_hot_categories {
                    self.try_category_sets(column, &per_bin, &mut best);
                }
            }
        });
        let candidate = best.candidate?;
        let split = dispatch!(self.level, simd => {
            let totals = histogram.totals(simd, group, best.column, sums, &mut room);
            self.apply(best.column, totals, candidate)
        });
        Some(NodeSplit { score: best.score, ..split })
    }

    /// The sums of a numeric feature's missing values.
    #[inline(always)]
    pub(super) fn missing_sums(&self, column: usize, totals: &[BinBlock]) -> Sums {
        self.node.sums - cell(totals, self.mappers[column].missing_bin() - 1)
    }

    /// Tries each threshold with the missing values on the right, and if there are any, on the
    /// left.
    #[inline(always)]
    fn try_thresholds<S: Simd>(
        &self,
        simd: S,
        scorer: &Scorer,
        column: usize,
        totals: &[BinBlock],
        scores: &mut Scores,
        best: &mut BestSplit,
    ) {
        let missing = self.missing_sums(column, totals);
        let direction = self.directions[column];
        let drawn = self.node.settings.random_thresholds.then(|| self.random_bin(column, totals));
        let lefts = drawn.map_or(totals, |bin| &totals[bin / 16..=bin / 16]);
        let sides_for_missing = 1 + usize::from(missing.rows > 0);
        for shift in [Sums::default(), missing].into_iter().take(sides_for_missing) {
            let score = scorer.score(simd, lefts, shift, direction, scores);
            let with_missing = shift.rows > 0;
            match drawn {
                Some(bin) => best.offer(scores[0][bin % 16], column, || {
                    SplitCandidate::Threshold { bin, with_missing }
                }),
                None => best.offer(
                    score,
                    column,
                    #[inline(always)]
                    || {
                        let bin = bin_with_score(simd, scores, score);
                        SplitCandidate::Threshold { bin, with_missing }
                    },
                ),
            }
        }
    }

    /// As in extremely randomized trees: a random bin among those that leave enough rows on both
    /// sides.
    fn random_bin(&self, column: usize, totals: &[BinBlock]) -> usize {
        let last = self.mappers[column].missing_bin() - 1;
        let first_with = |rows: i32| {
            let block = totals.partition_point(|block| block.rows[15] < rows).min(totals.len() - 1);
            (block * 16 + totals[block].rows.partition_point(|&held| held < rows)).min(last)
        };
        let min_rows = self.node.settings.min_leaf_rows as i32;
        let low = first_with(min_rows);
        let high = first_with(self.node.sums.rows - min_rows + 1);
        low + mix(self.key, column as u64) as u32 as usize % high.saturating_sub(low).max(1)
    }

    /// Fisher's grouping: orders the categories by gradient over hessian, and tries the sets that
    /// start from either end.
    fn try_category_sets(&self, column: usize, per_bin: &[BinBlock], best: &mut BestSplit) {
        let ratio = |Sums { gradient, hessian, .. }| {
            f64::from(gradient) / (f64::from(hessian) * self.node.scale.hessian + CAT_L2)
        };
        let bins = 0..=self.mappers[column].missing_bin();
        let common = bins.filter(|&bin| cell(per_bin, bin).rows >= MIN_CATEGORY_ROWS);
        let mut order: Vec<_> = common.map(|bin| (ratio(cell(per_bin, bin)), bin)).collect();
        order.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        let scorer = Scorer::new(&self.node, CAT_L2);
        let mut scores = [[0.0; 16]; 16];
        for _ in 0..2 {
            let mut lefts = [BinBlock::default(); MAX_CAT_THRESHOLD / 16];
            let mut bins = [0; MAX_CAT_THRESHOLD];
            let mut total = Sums::default();
            for (at, &(_, bin)) in order.iter().take(MAX_CAT_THRESHOLD).enumerate() {
                bins[at] = bin as u8;
                total = total + cell(per_bin, bin);
                set_cell(&mut lefts, at, total);
            }
            dispatch!(self.level, simd => {
                let score = scorer.score(simd, &lefts, Sums::default(), 0, &mut scores);
                best.offer(score, column, || {
                    let count = 1 + bin_with_score(simd, &scores, score);
                    SplitCandidate::Categories { bins, count }
                });
            });
            order.reverse();
        }
    }

    /// The split that `candidate` makes of this node.
    pub(super) fn apply(
        &self,
        column: usize,
        totals: &[BinBlock],
        candidate: SplitCandidate,
    ) -> NodeSplit {
        match candidate {
            SplitCandidate::Threshold { bin, with_missing } => {
                self.threshold_split(column, totals, bin, with_missing)
            }
            SplitCandidate::OneHot(bin) => self.category_split(column, totals, &[bin as u8]),
            SplitCandidate::Categories { bins, count } => NodeSplit {
                extra_l2: CAT_L2,
                ..self.category_split(column, totals, &bins[..count])
            },
        }
    }

    /// In a node without missing values, later ones go to the larger side.
    fn threshold_split(
        &self,
        column: usize,
        totals: &[BinBlock],
        bin: usize,
        with_missing: bool,
    ) -> NodeSplit {
        let missing_bin = self.mappers[column].missing_bin();
        let missing = self.missing_sums(column, totals);
        let below = cell(totals, bin);
        let left = if with_missing { below + missing } else { below };
        // The bins after `bin` that hold no row of this node could go either way.
        let tied = (bin..missing_bin).take_while(|&next| cell(totals, next).rows == below.rows);
        let last_left = match bin + tied.count() {
            end if end == missing_bin => end - 1,
            end if self.centers_thresholds => (bin + end - 1) / 2,
            _ => bin,
        };
        let missing_goes_left =
            if missing.rows == 0 { 2 * left.rows > self.node.sums.rows } else { with_missing };
        let last_right = missing_bin as u8 - u8::from(missing_goes_left);
        let right = BinPredicate::range(last_left as u8 + 1, last_right);
        NodeSplit { column, right, left, score: 0.0, extra_l2: 0.0 }
    }

    /// Missing and unseen categories go right: with their own rows, or with the larger side.
    fn category_split(&self, column: usize, totals: &[BinBlock], members: &[u8]) -> NodeSplit {
        let missing_bin = self.mappers[column].missing_bin();
        let picked =
            members.iter().fold(Sums::default(), |sum, &bin| sum + bin_sums(totals, bin.into()));
        let picked_goes_right = match bin_sums(totals, missing_bin).rows {
            0 => 2 * picked.rows > self.node.sums.rows,
            _ => members.contains(&(missing_bin as u8)),
        };
        let seen = (0..missing_bin as u8).filter(|&bin| bin_sums(totals, bin.into()).rows > 0);
        let right =
            BinPredicate::all_but(seen.filter(|bin| members.contains(bin) != picked_goes_right));
        let left = if picked_goes_right { self.node.sums - picked } else { picked };
        NodeSplit { column, right, left, score: 0.0, extra_l2: 0.0 }
    }
}
