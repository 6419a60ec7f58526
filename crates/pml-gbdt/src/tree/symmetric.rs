//! Growing a symmetric tree: level by level, all leaves of a level sharing one cut.
//!
//! A cut must pay across the whole level, which keeps it from fitting the noise of one leaf. A leaf
//! that the cut does not help stays whole, and takes part in the next level.

use super::gain::{Scorer, Scores};
use super::grow::GrownTree;
use super::histogram::{Cells, Sums};
use super::node::{Node, TreeWork};
use super::split::{Cut, Search, position, separate};
use crate::bins::Panel;
use fearless_simd::{dispatch, f32x16, prelude::*};
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel;

/// One leaf's part in the choice of a level's cut.
struct Voter<'a> {
    leaf: usize,
    search: Search<'a>,
    scorer: Scorer,
    /// The score of leaving it whole.
    whole: f32,
    /// Turns its scores into units that the level shares.
    weight: f32,
}

pub(super) fn grow(work: &TreeWork<'_>, root: Node<'_>) -> GrownTree {
    let grower = work.grower;
    let key = root.key;
    let rows = root.sums.rows as usize;
    let mut tree = GrownTree::new(&root);
    let mut leaves = vec![root];
    for depth in 1..=grower.settings.max_depth {
        if work.blurred.is_some() {
            sharpen_new_leaves(work, &mut leaves, rows);
        }
        let allowed = work.allowed(mix(key, depth as u64));
        let voters = voters(work, &leaves);
        let large = grower.is_large(16 * leaves.len());
        let bests = parallel::map(
            large && grower.panels.len() > 1,
            grower.panels.iter().enumerate(),
            |(index, panel)| {
                let poll = Poll { leaves: &leaves, voters: &voters, index, panel };
                dispatch!(grower.level, simd => poll.best(simd, &allowed)).map(|best| (best, index))
            },
        );
        let best = bests.into_iter().flatten().reduce(|a, b| if b.0.0 > a.0.0 { b } else { a });
        let Some(((_, at, cut), index)) = best else { break };

        let panel = &grower.panels[index];
        let mut groups = Vec::new();
        for voter in &voters {
            let node = &mut leaves[voter.leaf];
            let column = panel.features.start + at;
            let totals = node.histograms[index].groups(panel.cells_of(at));
            let mut scores = [[0.0; 16]; 16];
            let (bin, with_missing) = match cut {
                Cut::After { bin, with_missing } => (bin, with_missing),
                Cut::One(bin) => (bin, false),
                Cut::Group { .. } => unreachable!("a level's cut is never a group"),
            };
            dispatch!(grower.level, simd => voter.score(simd, column, totals, with_missing, &mut groups, &mut scores));
            let is_allowed = scores.as_flattened()[bin].is_finite();
            work.accept(node, is_allowed.then(|| voter.search.split(column, totals, cut)));
        }
        let divided = leaves.iter_mut().filter(|node| node.split.is_some());
        parallel::for_each(grower.is_large(rows), divided, |node| {
            work.divide(node, depth < grower.settings.max_depth)
        });
        for leaf in 0..leaves.len() {
            if let Some([left, right]) = tree.record(leaf, &mut leaves[leaf]) {
                leaves[leaf] = left;
                leaves.push(right);
            }
        }
    }
    leaves.iter_mut().for_each(|node| grower.release(&mut node.histograms));
    tree
}

/// Requantizes the leaves whose splits the rounding may hide.
fn sharpen_new_leaves(work: &TreeWork<'_>, leaves: &mut [Node<'_>], rows: usize) {
    parallel::for_each(work.grower.is_large(rows), leaves, |node| {
        if work.hidden_gain(node).is_some() {
            work.sharpen(node);
        }
        // The level's cut is about to replace the gain that tells.
        node.is_sharp = true;
    });
}

fn voters<'a>(work: &TreeWork<'a>, leaves: &[Node<'_>]) -> Vec<Voter<'a>> {
    let open = || leaves.iter().enumerate().filter(|(_, node)| !node.histograms.is_empty());
    // A score is a gain times this. Gradient steps differ where leaves were requantized.
    let coarsest = open().map(|(_, node)| node.units.gradient).fold(0.0, f64::max);
    let scale = |node: &Node<'_>| {
        let fineness = coarsest / node.units.gradient;
        work.sums_of(node).curvature() * fineness * fineness
    };
    let least = open().map(|(_, node)| scale(node)).fold(f64::INFINITY, f64::min);
    let voter = |(leaf, node)| {
        let search = work.search(node)?;
        let scorer = Scorer::new(&search.node, 0.0);
        let weight = (least / scale(node)) as f32;
        Some(Voter { leaf, scorer, whole: search.node.whole_score(), weight, search })
    };
    open().filter_map(voter).collect()
}

impl Voter<'_> {
    #[inline(always)]
    fn score<S: Simd>(
        &self,
        simd: S,
        column: usize,
        totals: &[Cells],
        with_missing: bool,
        groups: &mut Vec<Cells>,
        scores: &mut Scores,
    ) {
        let mut lefts = totals;
        let mut shift = Sums::default();
        if self.search.features[column].is_categorical() {
            separate(simd, totals, groups);
            lefts = groups;
        } else if with_missing {
            shift = self.search.missing(column, totals);
        }
        self.scorer.score(simd, lefts, shift, self.search.directions[column], scores);
    }
}

/// The leaves' votes on the cuts of one panel.
struct Poll<'a, 'r> {
    leaves: &'a [Node<'r>],
    voters: &'a [Voter<'a>],
    index: usize,
    panel: &'a Panel,
}

impl Poll<'_, '_> {
    /// The highest summed gain, with its feature's place in the panel and its cut.
    #[inline(always)]
    fn best<S: Simd>(&self, simd: S, allowed: &[bool]) -> Option<(f32, usize, Cut)> {
        let mut best: Option<(f32, usize, Cut)> = None;
        let mut groups = Vec::new();
        let mut scores = [[0.0; 16]; 16];
        for (at, column) in self.panel.features.clone().enumerate() {
            if allowed.get(column) == Some(&false) {
                continue;
            }
            let cells = self.panel.cells_of(at);
            let totals = |voter: &Voter<'_>| {
                self.leaves[voter.leaf].histograms[self.index].groups(cells.clone())
            };
            let is_categorical = self.voters.first()?.search.features[column].is_categorical();
            let has_gaps = !is_categorical
                && self
                    .voters
                    .iter()
                    .any(|voter| voter.search.missing(column, totals(voter)).rows > 0);
            for with_missing in [false, true].into_iter().take(1 + usize::from(has_gaps)) {
                let mut gains = [[0.0; 16]; 16];
                for voter in self.voters {
                    voter.score(
                        simd,
                        column,
                        totals(voter),
                        with_missing,
                        &mut groups,
                        &mut scores,
                    );
                    for (gains, scores) in gains.iter_mut().zip(&scores).take(cells.len() / 16) {
                        let gain =
                            (f32x16::load_array_ref(simd, scores) - voter.whole) * voter.weight;
                        (gain.max_precise(0.0) + f32x16::load_array_ref(simd, gains))
                            .store_array(gains);
                    }
                }
                let mut highest = f32x16::splat(simd, 0.0);
                for gains in &gains[..cells.len() / 16] {
                    highest = highest.max(f32x16::load_array_ref(simd, gains));
                }
                let highest = highest.reduce_max();
                if highest > best.map_or(0.0, |(gain, ..)| gain) {
                    let bin = position(simd, &gains, highest);
                    best = Some((
                        highest,
                        at,
                        if is_categorical {
                            Cut::One(bin)
                        } else {
                            Cut::After { bin, with_missing }
                        },
                    ));
                }
            }
        }
        best
    }
}
