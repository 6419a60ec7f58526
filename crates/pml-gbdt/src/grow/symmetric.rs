//! Symmetric (oblivious) growth, as in CatBoost: level by level, all leaves sharing one split.
//!
//! A split must pay across the whole level, which keeps it from fitting the noise of one leaf. A
//! leaf that the split does not help stays whole, and takes part in the next level.

use super::gain::{Scorer, Scores, bin_with_score};
use super::grower::{GrowthPolicy, NodeRules, TreeGrower};
use super::grown_tree::GrownTree;
use super::histogram::{BinBlock, FeatureBlocks, per_bin_sums};
use super::node::Node;
use super::split::SplitCandidate;
use super::splitter::{FeatureMask, NodeSearch};
use super::sums::Sums;
use crate::binning::FeatureGroup;
use fearless_simd::{dispatch, f32x16, prelude::*};
use pml_model::Result;
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel;

pub(super) struct Symmetric;

impl GrowthPolicy for Symmetric {
    /// A whole level is searched at once, so nodes only keep their histograms, unless their own
    /// best gain must tell whether heavy rows hide their splits.
    fn node_rules(&self, has_heavy_rows: bool) -> NodeRules {
        NodeRules {
            finds_own_split: has_heavy_rows,
            samples_features: false,
            keeps_histograms: true,
            centers_thresholds: false,
        }
    }

    fn grow(&mut self, grower: &TreeGrower<'_>, root: Node<'_>) -> Result<GrownTree> {
        let max_depth = grower.settings.max_depth;
        let key = root.key;
        let is_batched = grower.placement.is_batched();
        let in_parallel = grower.histograms.is_worth_sharing(root.row_count()) && !is_batched;
        let mut tree = GrownTree::new(&root);
        let mut nodes = vec![root];
        for depth in 1..=max_depth {
            if grower.typical_row.is_some() {
                let requantize = |node| requantize_once(grower, node);
                match in_parallel {
                    true => parallel::map(true, &mut nodes, requantize).into_iter().collect(),
                    false => nodes.iter_mut().try_for_each(requantize),
                }?;
            }
            let allowed = grower.splitter.sample_node_features(mix(key, depth as u64));
            let leaves = level_leaves(grower, &nodes);
            let Some(best) = best_level_split(grower, &nodes, &leaves, &allowed) else { break };
            offer_to_leaves(grower, &mut nodes, &leaves, best);
            let accepted = nodes.iter_mut().filter(|node| node.split.is_some());
            let further = depth < max_depth;
            if is_batched {
                grower.split_batch(accepted.collect(), further)?;
            } else {
                parallel::for_each(in_parallel, accepted, |node| grower.split_node(node, further));
            }
            for leaf in 0..nodes.len() {
                if let Some([left, right]) = tree.record(leaf, &mut nodes[leaf]) {
                    nodes[leaf] = left;
                    nodes.push(right);
                }
            }
        }
        nodes.iter_mut().for_each(|node| grower.release_histograms(node));
        Ok(tree)
    }
}

/// Requantizes a new leaf, if the rounding may hide its splits.
fn requantize_once(grower: &TreeGrower<'_>, node: &mut Node<'_>) -> Result<()> {
    if grower.quantization_gain_bound(node).is_some() {
        grower.requantize(node)?;
    }
    // The level's split is about to replace the gain that tells.
    node.is_requantized = true;
    Ok(())
}

/// One leaf's part in the choice of a level's split.
struct LevelLeaf<'a> {
    /// Its place among the level's nodes.
    index: usize,
    search: NodeSearch<'a>,
    scorer: Scorer,
    unsplit_score: f32,
    /// Turns its scores into units that the level shares.
    weight: f32,
}

/// A candidate for a whole level.
#[derive(Clone, Copy)]
struct LevelSplit {
    /// Summed over the leaves that it helps.
    gain: f32,
    group_index: usize,
    column: usize,
    bin: usize,
    with_missing: bool,
}

/// The memory for scoring one feature in one leaf.
struct ScoreBuffer {
    per_bin: Vec<BinBlock>,
    scores: Scores,
}

impl ScoreBuffer {
    #[inline(always)]
    fn new() -> Self {
        Self { per_bin: Vec::new(), scores: [[0.0; 16]; 16] }
    }
}

/// Those of `nodes` that may be split.
fn level_leaves<'a>(grower: &TreeGrower<'a>, nodes: &[Node<'_>]) -> Vec<LevelLeaf<'a>> {
    let open = || nodes.iter().enumerate().filter(|(_, node)| !node.histograms.is_empty());
    // A score is a gain times this factor. Gradient steps differ where leaves were requantized.
    let coarsest = open().map(|(_, node)| node.scale.gradient).fold(0.0, f64::max);
    let factor = |node: &Node<'_>| {
        let fineness = coarsest / node.scale.gradient;
        grower.stats(node).hessian_l2() * fineness * fineness
    };
    let min_factor = open().map(|(_, node)| factor(node)).fold(f64::INFINITY, f64::min);
    let leaf = |(index, node)| {
        let search = grower.search(node)?;
        Some(LevelLeaf {
            index,
            scorer: Scorer::new(&search.node, 0.0),
            unsplit_score: search.node.unsplit_score(),
            weight: (min_factor / factor(node)) as f32,
            search,
        })
    };
    open().filter_map(leaf).collect()
}

/// The candidate with the highest summed gain; the earliest on a tie.
fn best_level_split(
    grower: &TreeGrower<'_>,
    nodes: &[Node<'_>],
    leaves: &[LevelLeaf<'_>],
    allowed: &FeatureMask,
) -> Option<LevelSplit> {
    let groups = grower.histograms.groups();
    let in_parallel = grower.histograms.is_worth_sharing(16 * nodes.len()) && groups.len() > 1;
    let bests = parallel::map(in_parallel, groups.iter().enumerate(), |(group_index, group)| {
        let search = LevelSplitSearch { nodes, leaves, group_index, group };
        dispatch!(grower.level, simd => search.best(simd, allowed))
    });
    bests.into_iter().flatten().reduce(|best, next| if next.gain > best.gain { next } else { best })
}

/// Gives `split` to each leaf in which it breaks no rule and gains enough.
fn offer_to_leaves(
    grower: &TreeGrower<'_>,
    nodes: &mut [Node<'_>],
    leaves: &[LevelLeaf<'_>],
    split: LevelSplit,
) {
    let LevelSplit { group_index, column, bin, with_missing, .. } = split;
    let group = &grower.histograms.groups()[group_index];
    let candidate = if grower.splitter.mappers[column].is_categorical() {
        SplitCandidate::OneHot(bin)
    } else {
        SplitCandidate::Threshold { bin, with_missing }
    };
    let mut buffer = ScoreBuffer::new();
    let mut room = FeatureBlocks::default();
    for leaf in leaves {
        let node = &mut nodes[leaf.index];
        let split = dispatch!(grower.level, simd => {
            let totals = node.histograms[group_index].totals(simd, group, column, node.sums, &mut room);
            leaf.score(simd, column, totals, with_missing, &mut buffer);
            let is_allowed = buffer.scores.as_flattened()[bin].is_finite();
            is_allowed.then(|| leaf.search.apply(column, totals, candidate))
        });
        grower.accept(node, split);
    }
}

impl LevelLeaf<'_> {
    /// Scores each bin of one feature: as a threshold, or as one category against the rest.
    #[inline(always)]
    fn score<S: Simd>(
        &self,
        simd: S,
        column: usize,
        totals: &[BinBlock],
        with_missing: bool,
        buffer: &mut ScoreBuffer,
    ) {
        let mut lefts = totals;
        let mut shift = Sums::default();
        if self.search.mappers[column].is_categorical() {
            per_bin_sums(simd, totals, &mut buffer.per_bin);
            lefts = &buffer.per_bin;
        } else if with_missing {
            shift = self.search.missing_sums(column, totals);
        }
        self.scorer.score(simd, lefts, shift, self.search.directions[column], &mut buffer.scores);
    }
}

/// The search of one feature group, over all leaves of a level.
struct LevelSplitSearch<'a, 'r> {
    nodes: &'a [Node<'r>],
    leaves: &'a [LevelLeaf<'a>],
    group_index: usize,
    group: &'a FeatureGroup,
}

impl LevelSplitSearch<'_, '_> {
    #[inline(always)]
    fn totals<'t, S: Simd>(
        &'t self,
        simd: S,
        leaf: &LevelLeaf<'_>,
        column: usize,
        room: &'t mut FeatureBlocks,
    ) -> &'t [BinBlock] {
        let node = &self.nodes[leaf.index];
        node.histograms[self.group_index].totals(simd, self.group, column, node.sums, room)
    }

    #[inline(always)]
    fn best<S: Simd>(&self, simd: S, allowed: &FeatureMask) -> Option<LevelSplit> {
        let mappers = self.leaves.first()?.search.mappers;
        let mut best: Option<LevelSplit> = None;
        let mut buffer = ScoreBuffer::new();
        let mut room = FeatureBlocks::default();
        for column in self.group.features.clone() {
            if !allowed.allows(column) {
                continue;
            }
            let cells = self.group.cells_of(column - self.group.features.start);
            let mut has_missing = false;
            if !mappers[column].is_categorical() {
                for leaf in self.leaves {
                    let totals = self.totals(simd, leaf, column, &mut room);
                    has_missing |= leaf.search.missing_sums(column, totals).rows > 0;
                }
            }
            for with_missing in [false, true].into_iter().take(1 + usize::from(has_missing)) {
                let mut gains = [[0.0; 16]; 16];
                let used = &mut gains[..cells.len() / 16];
                for leaf in self.leaves {
                    let totals = self.totals(simd, leaf, column, &mut room);
                    leaf.score(simd, column, totals, with_missing, &mut buffer);
                    add_gains(simd, leaf, &buffer.scores, used);
                }
                let gain = highest(simd, used);
                if gain > best.map_or(0.0, |best| best.gain) {
                    let bin = bin_with_score(simd, &gains, gain);
                    let group_index = self.group_index;
                    best = Some(LevelSplit { gain, group_index, column, bin, with_missing });
                }
            }
        }
        best
    }
}

/// Adds what each bin's split gains in `leaf`, where it gains anything.
#[inline(always)]
fn add_gains<S: Simd>(simd: S, leaf: &LevelLeaf<'_>, scores: &Scores, gains: &mut [[f32; 16]]) {
    for (gains, scores) in gains.iter_mut().zip(scores) {
        let gain = (f32x16::load_array_ref(simd, scores) - leaf.unsplit_score) * leaf.weight;
        (gain.max_precise(0.0) + f32x16::load_array_ref(simd, gains)).store_array(gains);
    }
}

#[inline(always)]
fn highest<S: Simd>(simd: S, gains: &[[f32; 16]]) -> f32 {
    let mut highest = f32x16::splat(simd, 0.0);
    for gains in gains {
        highest = highest.max(f32x16::load_array_ref(simd, gains));
    }
    highest.reduce_max()
}
