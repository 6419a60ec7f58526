//! Scoring many rows: turn a block into sets of rows, split those as each tree does, add up the
//! leaves.

use super::bitset::{BitsetPredictor, BitsetTree, MISSING, Masks};
use super::row_sets::{ROWS, RowSet, passing, positions};
use crate::model::{Ensemble, Tree};
use fearless_simd::{Level, dispatch, f64x4, prelude::*};
use pml_model::Samples;
use pml_model::internal::column_view;

/// The trees that are added in one pass over the sums.
const GROUP_TREES: usize = 4;

/// The memory for scoring one block.
pub(super) struct BlockScratch {
    sets: Vec<RowSet>,
    leaves: Vec<RowSet>,
    /// The leaf values of some trees, padded so that any byte can index them.
    values: Box<[[f64; 256]; GROUP_TREES]>,
}

impl BlockScratch {
    pub(super) fn new(predictor: &BitsetPredictor) -> Self {
        let sets = |count| vec![RowSet::default(); count];
        Self {
            sets: sets(predictor.sets),
            leaves: sets(predictor.max_leaves),
            values: Box::new([[0.0; _]; _]),
        }
    }
}

impl BitsetPredictor {
    /// Writes every column's sets for the `rows` from `first` on.
    pub(super) fn fill_sets(
        &self,
        level: Level,
        samples: &Samples,
        first: usize,
        rows: usize,
        scratch: &mut BlockScratch,
    ) {
        let mut bins = [0; ROWS];
        for (column, next) in self.columns.iter().zip(self.columns.iter().cycle().skip(1)) {
            let views = [column_view(samples, column.feature), column_view(samples, next.feature)];
            column.binner.fill(level, views, first, &mut bins[..rows]);
            if let Some(missing) = column.missing_value {
                for (bin, row) in bins[..rows].iter_mut().zip(first..) {
                    *bin = if views[0].get(row) as f32 == missing { MISSING } else { *bin };
                }
            }
            let sets = &mut scratch.sets[column.sets.clone()];
            dispatch!(level, simd => match &column.masks {
                Masks::Numerical(masks) => masks.fill(simd, &bins, sets),
                Masks::Categorical(predicates) => {
                    for (set, predicate) in sets.iter_mut().zip(predicates) {
                        set.store(passing(simd, predicate, &bins));
                    }
                }
            });
        }
    }

    /// Writes a block's raw scores to the front of each `width`-long row. It adds in the order of
    /// the trees, as a walk does, so that both give the same bits.
    pub(super) fn score(
        &self,
        level: Level,
        ensemble: &Ensemble,
        scratch: &mut BlockScratch,
        rows: &mut [f64],
        width: usize,
    ) {
        let trees = ensemble.trees();
        for (output, own) in self.outputs.iter().enumerate() {
            let mut sums = [ensemble.base()[output]; ROWS];
            let used = &mut sums[..rows.len() / width];
            for group in own.chunks(GROUP_TREES) {
                match <&[BitsetTree; GROUP_TREES]>::try_from(group) {
                    Ok(group) if group.iter().all(|tree| tree.splits.len() < 256) => {
                        self.add_small_trees(level, group, trees, scratch, used);
                    }
                    _ => {
                        for tree in group {
                            let values = &trees[tree.index].values;
                            for (sum, leaf) in
                                used.iter_mut().zip(self.leaves(level, tree, scratch))
                            {
                                *sum += values[usize::from(leaf)];
                            }
                        }
                    }
                }
            }
            rows.chunks_exact_mut(width).zip(&*used).for_each(|(row, &sum)| row[output] = sum);
        }
        if !self.vector_trees.is_empty() {
            self.add_vector_trees(level, trees, scratch, rows, width);
        }
    }

    /// Trees whose leaves a byte can number, in one pass over the sums.
    fn add_small_trees(
        &self,
        level: Level,
        group: &[BitsetTree; GROUP_TREES],
        trees: &[Tree],
        scratch: &mut BlockScratch,
        sums: &mut [f64],
    ) {
        for (padded, tree) in scratch.values.iter_mut().zip(group) {
            let values = &trees[tree.index].values;
            padded[..values.len()].copy_from_slice(values);
        }
        let mut leaves = [[0; ROWS]; GROUP_TREES];
        dispatch!(level, simd => {
            for (tree, leaves) in group.iter().zip(&mut leaves) {
                positions(simd, self.route(simd, tree, scratch), leaves);
            }
        });
        for (row, sum) in sums.iter_mut().enumerate().take(ROWS) {
            for (values, leaves) in scratch.values.iter().zip(&leaves) {
                *sum += values[usize::from(leaves[row])];
            }
        }
    }

    /// Adds the trees with vector leaves to `rows` of `width` scores.
    fn add_vector_trees(
        &self,
        level: Level,
        trees: &[Tree],
        scratch: &mut BlockScratch,
        rows: &mut [f64],
        width: usize,
    ) {
        for group in self.vector_trees.chunks(GROUP_TREES) {
            let mut starts = [[0; ROWS]; GROUP_TREES];
            for (tree, starts) in group.iter().zip(&mut starts) {
                for (start, leaf) in starts.iter_mut().zip(&self.leaves(level, tree, scratch)) {
                    *start = usize::from(*leaf) * width;
                }
            }
            let values = |at: usize| &trees[group[at].index].values[..];
            dispatch!(level, simd => {
                if group.len() == GROUP_TREES {
                    add_vector_leaves(simd, [values(0), values(1), values(2), values(3)], &starts, rows, width);
                } else {
                    for (at, starts) in starts.iter().enumerate().take(group.len()) {
                        add_vector_leaves(simd, [values(at)], std::array::from_ref(starts), rows, width);
                    }
                }
            });
        }
    }

    /// Each row's leaf in a tree of any size.
    fn leaves(&self, level: Level, tree: &BitsetTree, scratch: &mut BlockScratch) -> [u16; ROWS] {
        let mut lows = [0; ROWS];
        let mut highs = [0; ROWS];
        dispatch!(level, simd => {
            let runs = positions(simd, self.route(simd, tree, scratch), &mut lows);
            if runs.len() > 1 {
                positions(simd, runs, &mut highs);
            }
        });
        std::array::from_fn(|row| u16::from_le_bytes([lows[row], highs[row]]))
    }

    /// The rows of each of the tree's leaves.
    #[inline(always)]
    fn route<'r, S: Simd>(
        &self,
        simd: S,
        tree: &BitsetTree,
        scratch: &'r mut BlockScratch,
    ) -> &'r mut [RowSet] {
        let splits = &self.splits[tree.splits.clone()];
        let sets = &scratch.sets[..];
        let leaves = &mut scratch.leaves[..=splits.len()];
        leaves[0] = RowSet::ALL;
        for (at, split) in splits.iter().enumerate() {
            let high = split.high as usize;
            let leaf = split.leaf as usize;
            let passing = sets[high + 1].load(simd)
                | sets[high].load(simd)
                    & sets[high.wrapping_add_signed(split.to_low.into())].load(simd);
            let rows = leaves[leaf].load(simd);
            leaves[leaf].store(rows & !passing);
            leaves[at + 1].store(rows & passing);
        }
        leaves
    }
}

/// Adds to each of `rows` the `width` values from its start in each tree's `values`.
#[inline(always)]
fn add_vector_leaves<S: Simd, const TREES: usize>(
    simd: S,
    values: [&[f64]; TREES],
    starts: &[[usize; ROWS]; TREES],
    rows: &mut [f64],
    width: usize,
) {
    for (row, scores) in rows.chunks_exact_mut(width).enumerate().take(ROWS) {
        let mut leaves = values;
        for (leaf, starts) in leaves.iter_mut().zip(starts) {
            *leaf = &leaf[starts[row]..][..width];
        }
        let (vectors, rest) = scores.as_chunks_mut::<4>();
        for (at, scores) in vectors.iter_mut().enumerate() {
            let mut sums = f64x4::load_array(simd, *scores);
            for leaf in leaves {
                sums += f64x4::load_array_ref(simd, &leaf.as_chunks::<4>().0[at]);
            }
            sums.store_array(scores);
        }
        for (score, at) in rest.iter_mut().zip(width / 4 * 4..width) {
            for leaf in leaves {
                *score += leaf[at];
            }
        }
    }
}
