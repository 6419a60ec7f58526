//! Scoring many rows: turn a block into sets of rows, split those as each tree does, add up the
//! leaves.

use super::bitset::{BitsetPredictor, BitsetTree, MISSING, Masks};
use super::row_sets::{ROWS, RowSet, passing, positions};
use fearless_simd::{Level, dispatch, prelude::*};
use pml_model::Samples;
use pml_model::internal::column_view;

/// The memory for scoring one block.
pub(super) struct BlockScratch {
    sets: Vec<RowSet>,
    leaves: Vec<RowSet>,
}

impl BlockScratch {
    pub(super) fn new(predictor: &BitsetPredictor) -> Self {
        let sets = |count| vec![RowSet::default(); count];
        Self { sets: sets(predictor.sets), leaves: sets(predictor.max_leaves) }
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
        base: &[f64],
        scratch: &mut BlockScratch,
        rows: &mut [f64],
        width: usize,
    ) {
        for (output, trees) in self.outputs.iter().enumerate() {
            let mut sums = [base[output]; ROWS];
            let used = &mut sums[..rows.len() / width];
            for group in trees.chunks(4) {
                match <&[BitsetTree; 4]>::try_from(group) {
                    Ok(four) if four.iter().all(|tree| tree.splits.len() < 256) => {
                        self.add_small_trees(level, four, scratch, used);
                    }
                    _ => group.iter().for_each(|tree| self.add_tree(level, tree, scratch, used)),
                }
            }
            rows.chunks_exact_mut(width).zip(&*used).for_each(|(row, &sum)| row[output] = sum);
        }
    }

    /// Four trees whose leaves a byte can number, in one pass over the sums.
    fn add_small_trees(
        &self,
        level: Level,
        trees: &[BitsetTree; 4],
        scratch: &mut BlockScratch,
        sums: &mut [f64],
    ) {
        let mut leaves = [[0; ROWS]; 4];
        dispatch!(level, simd => {
            for (tree, leaves) in trees.iter().zip(&mut leaves) {
                positions(simd, self.route(simd, tree, scratch), leaves);
            }
        });
        let values = trees.each_ref().map(|tree| &self.values[tree.first_value..][..256]);
        for (row, sum) in sums.iter_mut().enumerate().take(ROWS) {
            for (values, leaves) in values.iter().zip(&leaves) {
                *sum += values[usize::from(leaves[row])];
            }
        }
    }

    /// A tree of any size: two bytes number its leaves.
    fn add_tree(
        &self,
        level: Level,
        tree: &BitsetTree,
        scratch: &mut BlockScratch,
        sums: &mut [f64],
    ) {
        let mut lows = [0; ROWS];
        let mut highs = [0; ROWS];
        dispatch!(level, simd => {
            let runs = positions(simd, self.route(simd, tree, scratch), &mut lows);
            positions(simd, runs, &mut highs);
        });
        for ((sum, &low), &high) in sums.iter_mut().zip(&lows).zip(&highs) {
            *sum += self.values[tree.first_value + usize::from(u16::from_le_bytes([low, high]))];
        }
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
                | sets[high].load(simd) & sets[split.low as usize].load(simd);
            let rows = leaves[leaf].load(simd);
            leaves[leaf].store(rows & !passing);
            leaves[at + 1].store(rows & passing);
        }
        leaves
    }
}
