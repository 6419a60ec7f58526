//! Scoring many rows: bin a block, replay every tree on it, add up the leaves.

use super::lanes::{LaneTree, Lanes};
use super::link::both_chances;
use super::{Forest, Link};
use crate::replay::{BLOCK, MOST_LEAVES, descend, replay};
use fearless_simd::{Level, dispatch, prelude::*};
use pml_model::Samples;
use pml_model::internal::column_view;
use pml_tensor::internal::{for_each, level};

/// Fewer rows than this are quicker walked one by one than padded to a block.
const FEW_ROWS: usize = 16;
const TASK_ROWS: usize = 4 * BLOCK;

impl Forest {
    /// Row-major raw scores, or if `linked`, predictions.
    pub(super) fn score(
        &self,
        samples: &Samples,
        margins: Option<&[f64]>,
        linked: bool,
    ) -> Vec<f64> {
        let (outputs, width) = (self.outputs(), if linked { self.width() } else { self.outputs() });
        let mut all = vec![0.0; samples.rows() * width];
        let large = samples.rows() * (self.leaves() + 8 * self.features) > 1 << 22;
        let lanes = (samples.rows() >= FEW_ROWS).then(|| self.lanes());
        for_each(large, all.chunks_mut(TASK_ROWS * width).enumerate(), |(task, rows)| {
            let first = task * TASK_ROWS;
            match lanes {
                Some(lanes) => lanes.score(level(), &self.base, samples, first, rows, width),
                None => self.walk_rows(samples, rows, width),
            }
            if let Some(margins) = margins {
                for (row, margins) in
                    rows.chunks_exact_mut(width).zip(margins[first * outputs..].chunks(outputs))
                {
                    row.iter_mut().zip(margins).for_each(|(score, margin)| *score += margin);
                }
            }
            if linked {
                dispatch!(level(), _ => self.activate_rows(rows, width));
            }
        });
        all
    }

    fn walk_rows(&self, samples: &Samples, rows: &mut [f64], width: usize) {
        for (row, scores) in rows.chunks_exact_mut(width).enumerate() {
            let values: Vec<f64> =
                (0..self.features).map(|at| column_view(samples, at).get(row)).collect();
            self.walk(&values, scores);
        }
    }

    #[inline(always)]
    fn activate_rows(&self, rows: &mut [f64], width: usize) {
        if (self.link, width) == (Link::Logistic, 2) {
            // The commonest case, in a form that vectorises across rows.
            for row in rows.as_chunks_mut::<2>().0 {
                *row = both_chances(row[0]);
            }
        } else if self.link != Link::Identity {
            for row in rows.chunks_exact_mut(width) {
                self.activate(row);
            }
        }
    }
}

impl Lanes {
    /// Writes the raw scores of the rows from `first` on to the front of each `width`-long row.
    fn score(
        &self,
        level: Level,
        base: &[f64],
        samples: &Samples,
        first: usize,
        rows: &mut [f64],
        width: usize,
    ) {
        let mut room = vec![0; self.binners.len() * BLOCK + 63];
        let aligned = room.as_ptr().addr().wrapping_neg() % 64;
        let bins = &mut room[aligned..];
        for (block, first) in rows.chunks_mut(BLOCK * width).zip((first..).step_by(BLOCK)) {
            for ((feature, binner), lane) in self.binners.iter().zip(bins.chunks_exact_mut(BLOCK)) {
                binner.fill(
                    level,
                    column_view(samples, *feature),
                    first,
                    &mut lane[..block.len() / width],
                );
            }
            for (output, trees) in self.outputs.iter().enumerate() {
                let mut sums = [base[output]; BLOCK];
                self.add_trees(level, trees, bins, &mut sums);
                block.chunks_exact_mut(width).zip(sums).for_each(|(row, sum)| row[output] = sum);
            }
        }
    }

    /// Adds in the order of the trees, as a walk does, so that both give the same bits.
    fn add_trees(&self, level: Level, trees: &[LaneTree], bins: &[u8], sums: &mut [f64; BLOCK]) {
        for group in trees.chunks(4) {
            if let Ok(four) = <&[LaneTree; 4]>::try_from(group)
                && four.iter().all(|tree| tree.children.is_empty())
            {
                self.add_replayed(level, four, bins, sums);
                continue;
            }
            for tree in group {
                match tree.children.is_empty() {
                    true => self.add_replayed(level, std::array::from_ref(tree), bins, sums),
                    false => self.add_walked(tree, bins, sums),
                }
            }
        }
    }

    fn add_replayed<const TREES: usize>(
        &self,
        level: Level,
        trees: &[LaneTree; TREES],
        bins: &[u8],
        sums: &mut [f64; BLOCK],
    ) {
        let mut leaves = [[0; BLOCK]; TREES];
        dispatch!(level, simd => self.replay_each(simd, trees, bins, &mut leaves));
        let values = trees.each_ref().map(|tree| &self.values[tree.first_value..][..MOST_LEAVES]);
        for (row, sum) in sums.iter_mut().enumerate() {
            for (values, leaves) in values.iter().zip(&leaves) {
                *sum += values[usize::from(leaves[row])];
            }
        }
    }

    #[inline(always)]
    fn replay_each<S: Simd>(
        &self,
        simd: S,
        trees: &[LaneTree],
        bins: &[u8],
        leaves: &mut [[u8; BLOCK]],
    ) {
        for (tree, leaves) in trees.iter().zip(leaves) {
            replay(simd, &self.steps[tree.steps.clone()], bins, BLOCK, leaves);
        }
    }

    fn add_walked(&self, tree: &LaneTree, bins: &[u8], sums: &mut [f64; BLOCK]) {
        let steps = &self.steps[tree.steps.clone()];
        for (row, sum) in sums.iter_mut().enumerate() {
            let goes_right =
                |at: usize| steps[at].right.contains(bins[steps[at].column as usize * BLOCK + row]);
            *sum += self.values[tree.first_value + descend(&tree.children, goes_right)];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{awkward_value, random_forest, seeded};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(40))]

        #[test]
        fn both_kernels_give_the_bits_of_a_plain_descent(
            seed: u64,
            most_splits in prop::sample::select(vec![3, 70, 600]),
            mut values in prop::collection::vec(awkward_value(), 3..900),
        ) {
            let forest = random_forest(seed, 3, most_splits);
            for split in forest.trees.iter().flat_map(|tree| &tree.splits).take(200) {
                match &split.rule {
                    super::super::Rule::AtMost { threshold: t, .. } => values.extend([t.next_down(), *t, t.next_up(), *t]),
                    super::super::Rule::Among { codes, .. } => values.extend(codes.iter().take(4).map(|&c| f64::from(c))),
                }
            }
            values.truncate(values.len() / 3 * 3);
            let (samples, outputs) = (Samples::from_rows(&values, 3).unwrap(), forest.outputs());
            let mut expected = Vec::new();
            for row in values.chunks(3) {
                let mut plain = forest.base.clone();
                for tree in &forest.trees {
                    let goes_right = |at: usize| tree.splits[at].goes_right(row[tree.splits[at].feature as usize]);
                    plain[tree.output] += tree.values[descend(&tree.children(), goes_right)];
                }
                let mut walked = vec![0.0; outputs];
                forest.walk(row, &mut walked);
                prop_assert_eq!(&walked, &plain);
                expected.extend(plain);
            }
            for (_, level) in pml_tensor::internal::levels() {
                let mut scores = vec![0.0; expected.len()];
                forest.lanes().score(level, &forest.base, &samples, 0, &mut scores, outputs);
                prop_assert_eq!(&scores, &expected);
            }
        }
    }
}
