//! Finding a node's best split in its histograms.

use super::gain::{FORBIDDEN, NodeSums, Scorer};
use super::histogram::{Cells, Histogram, Sums, cell, set_cell};
use crate::bins::{FeatureBins, Panel};
use crate::replay::BinTest;
use fearless_simd::{Level, dispatch, prelude::*};
use pml_tensor::internal::mix;

/// Grouping categories by their own gradients overfits, so such splits pay this much more L2, and
/// rarer categories than this stay with the rest. The figures are LightGBM's.
const GROUP_PENALTY: f64 = 10.0;
const GROUP_MIN_ROWS: i32 = 10;
const GROUP_MOST_CATEGORIES: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Split {
    /// The index among the binned features.
    pub(crate) column: usize,
    pub(crate) right: BinTest,
    pub(crate) left: Sums,
    /// Ranks the splits of one node.
    score: f32,
    pub(crate) extra_l2: f64,
}

impl Split {
    /// The better of the two; the earlier on a tie.
    pub(crate) fn better(earlier: Option<Self>, later: Option<Self>) -> Option<Self> {
        if later.is_some_and(|later| later.score > score_of(earlier)) { later } else { earlier }
    }
}

fn score_of(split: Option<Split>) -> f32 {
    split.map_or(FORBIDDEN, |split| split.score)
}

/// The search over one node.
pub(crate) struct Search<'a> {
    pub(crate) node: NodeSums<'a>,
    pub(crate) features: &'a [FeatureBins],
    pub(crate) directions: &'a [i8],
    /// Which features may be used; all, if empty.
    pub(crate) allowed: Vec<bool>,
    pub(crate) key: u64,
}

struct Scratch {
    scores: [[f32; 16]; 16],
    best: Option<Split>,
}

impl Scratch {
    /// Where `score` stands, if it beats the best so far.
    #[inline(always)]
    fn improved_at(&self, score: f32) -> Option<usize> {
        let position = || self.scores.as_flattened().iter().position(|&other| other == score);
        if score > score_of(self.best) { position() } else { None }
    }
}

impl Search<'_> {
    pub(crate) fn best_in(
        &self,
        level: Level,
        panel: &Panel,
        histogram: &Histogram,
    ) -> Option<Split> {
        let scorer = Scorer::new(&self.node, 0.0);
        let mut scratch = Scratch { scores: [[0.0; 16]; 16], best: None };
        dispatch!(level, simd => {
            for (at, column) in panel.features.clone().enumerate() {
                let totals = histogram.groups(panel.cells_of(at));
                if self.allowed.get(column) == Some(&false) {
                    continue;
                } else if self.features[column].is_categorical() {
                    self.categories(level, &scorer, column, totals, &mut scratch);
                } else {
                    self.numbers(simd, &scorer, column, totals, &mut scratch);
                }
            }
        });
        scratch.best
    }

    #[inline(always)]
    fn numbers<S: Simd>(
        &self,
        simd: S,
        scorer: &Scorer,
        column: usize,
        totals: &[Cells],
        scratch: &mut Scratch,
    ) {
        let missing_bin = self.features[column].missing_bin();
        let missing = self.node.sums - cell(totals, missing_bin - 1);
        let drawn = match self.node.settings.random_thresholds {
            true => Some(self.random_bin(column, totals, missing_bin)),
            false => None,
        };
        let first_group = drawn.map_or(0, |bin| bin / 16);
        let groups = drawn.map_or(totals, |_| &totals[first_group..=first_group]);
        for shift in [Sums::default(), missing].into_iter().take(1 + usize::from(missing.rows > 0))
        {
            let best =
                scorer.score(simd, groups, shift, self.directions[column], &mut scratch.scores);
            let found = match drawn {
                None => scratch.improved_at(best).map(|bin| (bin, best)),
                Some(bin) => Some((bin, scratch.scores[0][bin % 16])),
            };
            let Some((bin, score)) = found.filter(|found| found.1 > score_of(scratch.best)) else {
                continue;
            };
            let below = cell(totals, bin);
            let left = below + shift;
            // Where no row of this node lies between two values, cut halfway.
            let tied = (bin..missing_bin).take_while(|&next| cell(totals, next).rows == below.rows);
            let bin = match bin + tied.count() {
                end if end == missing_bin => end - 1,
                end => (bin + end - 1) / 2,
            };
            let missing_goes_left = match missing.rows {
                0 => 2 * left.rows > self.node.sums.rows,
                _ => shift.rows > 0,
            };
            let right =
                BinTest::range(bin as u8 + 1, missing_bin as u8 - u8::from(missing_goes_left));
            scratch.best = Some(Split { column, right, left, score, extra_l2: 0.0 });
        }
    }

    /// A random bin among those that leave enough rows on both sides.
    fn random_bin(&self, column: usize, totals: &[Cells], missing_bin: usize) -> usize {
        let first_with = |rows: i32| {
            let group = totals.partition_point(|group| group.rows[15] < rows).min(totals.len() - 1);
            (group * 16 + totals[group].rows.partition_point(|&held| held < rows))
                .min(missing_bin - 1)
        };
        let least = self.node.settings.min_leaf_rows as i32;
        let (low, high) = (first_with(least), first_with(self.node.sums.rows - least + 1));
        low + mix(self.key, column as u64) as u32 as usize % high.saturating_sub(low).max(1)
    }

    fn categories(
        &self,
        level: Level,
        scorer: &Scorer,
        column: usize,
        totals: &[Cells],
        scratch: &mut Scratch,
    ) {
        let missing_bin = self.features[column].missing_bin();
        let own = |bin: usize| match bin {
            0 => cell(totals, 0),
            _ => cell(totals, bin) - cell(totals, bin - 1),
        };
        let mut groups = vec![Cells::default(); totals.len()];
        let mut consider = |scorer: &Scorer,
                            groups: &[Cells],
                            extra_l2,
                            members: &dyn Fn(usize) -> Vec<usize>| {
            let shift = Sums::default();
            let score =
                dispatch!(level, simd => scorer.score(simd, groups, shift, 0, &mut scratch.scores));
            let Some(at) = scratch.improved_at(score) else { return };
            let (members, picked) = (members(at), cell(groups, at));
            // Missing and unseen categories go right: with their own rows, or with the larger side.
            let picked_goes_right = match own(missing_bin).rows {
                0 => 2 * picked.rows > self.node.sums.rows,
                _ => members.contains(&missing_bin),
            };
            let right = BinTest::set(|bin| {
                let bin = usize::from(bin);
                bin >= missing_bin
                    || own(bin).rows == 0
                    || members.contains(&bin) == picked_goes_right
            });
            let left = if picked_goes_right { self.node.sums - picked } else { picked };
            scratch.best = Some(Split { column, right, left, score, extra_l2 });
        };

        (0..=missing_bin).for_each(|bin| set_cell(&mut groups, bin, own(bin)));
        consider(scorer, &groups, 0.0, &|bin| vec![bin]);
        if missing_bin <= self.node.settings.one_hot_categories {
            return;
        }

        let pull = |sums: Sums| {
            f64::from(sums.gradient)
                / (f64::from(sums.hessian) * self.node.units.hessian + GROUP_PENALTY)
        };
        let common = (0..=missing_bin).filter(|&bin| own(bin).rows >= GROUP_MIN_ROWS);
        let mut order: Vec<(f64, usize)> = common.map(|bin| (pull(own(bin)), bin)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let scorer = Scorer::new(&self.node, GROUP_PENALTY);
        for _ in 0..2 {
            groups.fill(Cells::default());
            let mut total = Sums::default();
            for (at, &(_, bin)) in order.iter().take(GROUP_MOST_CATEGORIES).enumerate() {
                total = total + own(bin);
                set_cell(&mut groups, at, total);
            }
            consider(&scorer, &groups, GROUP_PENALTY, &|at| {
                order[..=at].iter().map(|c| c.1).collect()
            });
            order.reverse();
        }
    }
}
