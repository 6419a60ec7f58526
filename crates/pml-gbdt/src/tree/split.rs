//! Finding a node's best split in its histograms.

use super::gain::{FORBIDDEN, NodeSums, Scorer, Scores};
use super::histogram::{Cells, Histogram, Sums, cell, set_cell};
use crate::bins::{FeatureBins, Panel};
use crate::replay::BinTest;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use pml_tensor::internal::hash::mix;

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
        let score = |split: Option<Self>| split.map_or(FORBIDDEN, |split| split.score);
        if score(later) > score(earlier) { later } else { earlier }
    }
}

/// A way to divide one feature's bins.
#[derive(Clone, Copy)]
pub(crate) enum Cut {
    /// The bins up to this one go left, and with them perhaps the missing values.
    After { bin: usize, with_missing: bool },
    /// One category goes one way, and the rest the other.
    One(usize),
    /// The first `count` of these categories go one way.
    Group { bins: [u8; GROUP_MOST_CATEGORIES], count: usize },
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

/// The best cut so far, which becomes a [`Split`] only if it stays the best.
struct Leader {
    score: f32,
    found: Option<(usize, Cut)>,
}

impl Leader {
    #[inline(always)]
    fn offer(&mut self, score: f32, column: usize, cut: impl FnOnce() -> Cut) {
        if score > self.score {
            (self.score, self.found) = (score, Some((column, cut())));
        }
    }
}

/// The first place where `score` stands.
#[inline(always)]
pub(crate) fn position<S: Simd>(simd: S, scores: &Scores, score: f32) -> usize {
    for (index, group) in scores.iter().enumerate() {
        let equal = f32x16::load_array_ref(simd, group).simd_eq(score).to_bitmask();
        if equal != 0 {
            return index * 16 + equal.trailing_zeros() as usize;
        }
    }
    0
}

/// The sums of one bin alone.
#[inline(always)]
fn own(totals: &[Cells], bin: usize) -> Sums {
    cell(totals, bin) - bin.checked_sub(1).map_or(Sums::default(), |below| cell(totals, below))
}

/// Writes the sums of each bin alone to `groups`.
#[inline(always)]
pub(crate) fn separate<S: Simd>(simd: S, totals: &[Cells], groups: &mut Vec<Cells>) {
    groups.clear();
    let mut before = &Cells::default();
    for group in totals {
        let difference = |now: &[i32; 16], before: &[i32; 16]| {
            let now = fearless_simd::i32x16::load_array_ref(simd, now);
            (now - fearless_simd::i32x16::load_array_ref(simd, before).slide::<15>(now)).to_array()
        };
        groups.push(Cells {
            gradients: difference(&group.gradients, &before.gradients),
            hessians: difference(&group.hessians, &before.hessians),
            rows: difference(&group.rows, &before.rows),
        });
        before = group;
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
        let mut leader = Leader { score: FORBIDDEN, found: None };
        let mut scores = [[0.0; 16]; 16];
        let mut groups = Vec::new();
        dispatch!(level, simd => {
            for (at, column) in panel.features.clone().enumerate() {
                let totals = histogram.groups(panel.cells_of(at));
                if self.allowed.get(column) == Some(&false) {
                    continue;
                } else if !self.features[column].is_categorical() {
                    self.numbers(simd, &scorer, column, totals, &mut scores, &mut leader);
                    continue;
                }
                separate(simd, totals, &mut groups);
                let best = scorer.score(simd, &groups, Sums::default(), 0, &mut scores);
                leader.offer(best, column, #[inline(always)] || Cut::One(position(simd, &scores, best)));
                if self.features[column].missing_bin() > self.node.settings.one_hot_categories {
                    self.groups(level, column, &groups, &mut leader);
                }
            }
        });
        let (column, cut) = leader.found?;
        let totals = histogram.groups(panel.cells_of(column - panel.features.start));
        Some(Split { score: leader.score, ..self.split(column, totals, cut) })
    }

    /// The sums of a numeric feature's missing values.
    #[inline(always)]
    pub(crate) fn missing(&self, column: usize, totals: &[Cells]) -> Sums {
        self.node.sums - cell(totals, self.features[column].missing_bin() - 1)
    }

    #[inline(always)]
    fn numbers<S: Simd>(
        &self,
        simd: S,
        scorer: &Scorer,
        column: usize,
        totals: &[Cells],
        scores: &mut Scores,
        leader: &mut Leader,
    ) {
        let missing = self.missing(column, totals);
        let direction = self.directions[column];
        let drawn = self.node.settings.random_thresholds.then(|| self.random_bin(column, totals));
        let groups = drawn.map_or(totals, |bin| &totals[bin / 16..=bin / 16]);
        for shift in [Sums::default(), missing].into_iter().take(1 + usize::from(missing.rows > 0))
        {
            let best = scorer.score(simd, groups, shift, direction, scores);
            let with_missing = shift.rows > 0;
            match drawn {
                Some(bin) => {
                    leader.offer(scores[0][bin % 16], column, || Cut::After { bin, with_missing })
                }
                None => leader.offer(
                    best,
                    column,
                    #[inline(always)]
                    || Cut::After { bin: position(simd, scores, best), with_missing },
                ),
            }
        }
    }

    /// A random bin among those that leave enough rows on both sides.
    fn random_bin(&self, column: usize, totals: &[Cells]) -> usize {
        let last = self.features[column].missing_bin() - 1;
        let first_with = |rows: i32| {
            let group = totals.partition_point(|group| group.rows[15] < rows).min(totals.len() - 1);
            (group * 16 + totals[group].rows.partition_point(|&held| held < rows)).min(last)
        };
        let least = self.node.settings.min_leaf_rows as i32;
        let low = first_with(least);
        let high = first_with(self.node.sums.rows - least + 1);
        low + mix(self.key, column as u64) as u32 as usize % high.saturating_sub(low).max(1)
    }

    /// Orders the categories by their pull, and tries the groups from either end.
    fn groups(&self, level: Level, column: usize, own: &[Cells], leader: &mut Leader) {
        let pull = |Sums { gradient, hessian, .. }| {
            f64::from(gradient) / (f64::from(hessian) * self.node.units.hessian + GROUP_PENALTY)
        };
        let bins = 0..=self.features[column].missing_bin();
        let common = bins.filter(|&bin| cell(own, bin).rows >= GROUP_MIN_ROWS);
        let mut order: Vec<(f64, usize)> = common.map(|bin| (pull(cell(own, bin)), bin)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let scorer = Scorer::new(&self.node, GROUP_PENALTY);
        let mut scores = [[0.0; 16]; 16];
        for _ in 0..2 {
            let mut groups = [Cells::default(); GROUP_MOST_CATEGORIES / 16];
            let mut bins = [0; GROUP_MOST_CATEGORIES];
            let mut total = Sums::default();
            for (at, &(_, bin)) in order.iter().take(GROUP_MOST_CATEGORIES).enumerate() {
                (bins[at], total) = (bin as u8, total + cell(own, bin));
                set_cell(&mut groups, at, total);
            }
            dispatch!(level, simd => {
                let best = scorer.score(simd, &groups, Sums::default(), 0, &mut scores);
                leader.offer(best, column, || Cut::Group { bins, count: 1 + position(simd, &scores, best) });
            });
            order.reverse();
        }
    }

    /// The split that `cut` makes of this node.
    pub(crate) fn split(&self, column: usize, totals: &[Cells], cut: Cut) -> Split {
        let ((right, left), extra_l2) = match cut {
            Cut::After { bin, with_missing } => {
                (self.after(column, totals, bin, with_missing), 0.0)
            }
            Cut::One(bin) => (self.apart(column, totals, &[bin as u8]), 0.0),
            Cut::Group { bins, count } => {
                (self.apart(column, totals, &bins[..count]), GROUP_PENALTY)
            }
        };
        Split { column, right, left, score: 0.0, extra_l2 }
    }

    fn after(
        &self,
        column: usize,
        totals: &[Cells],
        bin: usize,
        with_missing: bool,
    ) -> (BinTest, Sums) {
        let missing_bin = self.features[column].missing_bin();
        let missing = self.missing(column, totals);
        let below = cell(totals, bin);
        let left = if with_missing { below + missing } else { below };
        // Where no row of this node lies between two values, cut halfway.
        let tied = (bin..missing_bin).take_while(|&next| cell(totals, next).rows == below.rows);
        let bin = match bin + tied.count() {
            end if end == missing_bin => end - 1,
            _ if self.node.settings.symmetric => bin,
            end => (bin + end - 1) / 2,
        };
        let missing_goes_left =
            if missing.rows == 0 { 2 * left.rows > self.node.sums.rows } else { with_missing };
        (BinTest::range(bin as u8 + 1, missing_bin as u8 - u8::from(missing_goes_left)), left)
    }

    /// Missing and unseen categories go right: with their own rows, or with the larger side.
    fn apart(&self, column: usize, totals: &[Cells], members: &[u8]) -> (BinTest, Sums) {
        let missing_bin = self.features[column].missing_bin();
        let picked =
            members.iter().fold(Sums::default(), |sum, &bin| sum + own(totals, bin.into()));
        let picked_goes_right = match own(totals, missing_bin).rows {
            0 => 2 * picked.rows > self.node.sums.rows,
            _ => members.contains(&(missing_bin as u8)),
        };
        let seen = (0..missing_bin as u8).filter(|&bin| own(totals, bin.into()).rows > 0);
        let right = BinTest::all_but(seen.filter(|bin| members.contains(bin) != picked_goes_right));
        (right, if picked_goes_right { self.node.sums - picked } else { picked })
    }
}
