//! Scoring many rows: turn a block into sets of rows, split those as each tree does, add up the leaves.

use super::lanes::{LaneTree, Lanes, MISSING, Tests};
use super::link::both_chances;
use super::row_sets::{ROWS, RowSet, passing, positions};
use super::{Forest, Link};
use crate::pool::Pool;
use fearless_simd::{Level, dispatch, prelude::*};
use pml_model::Samples;
use pml_model::internal::column_view;
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;

/// Fewer rows than this are quicker walked one by one than padded to a block.
const FEW_ROWS: usize = 16;
/// Sets cost by the leaves and walks by the depth, so larger trees than this are walked.
const MANY_LEAVES: usize = 4096;

impl Forest {
    /// Row-major raw scores, or if `linked`, predictions.
    pub(super) fn score(
        &self,
        samples: &Samples,
        margins: Option<&[f64]>,
        linked: bool,
    ) -> Vec<f64> {
        let outputs = self.outputs();
        let width = if linked { self.width() } else { self.outputs() };
        let mut all = vec![0.0; samples.rows() * width];
        let large = samples.rows() * (self.leaves() + 8 * self.features) > 1 << 22;
        let suits_sets = samples.rows() >= FEW_ROWS && self.leaves() <= MANY_LEAVES * self.trees();
        let lanes = suits_sets.then(|| self.lanes());
        let rooms = Pool::new();
        parallel::for_each(
            large,
            all.chunks_mut(ROWS * width).zip((0..).step_by(ROWS)),
            |(rows, first)| {
                match lanes {
                    Some(lanes) => {
                        let mut room = rooms.take().unwrap_or_else(|| Room::new(lanes));
                        lanes.fill_sets(
                            level(),
                            samples,
                            first,
                            rows.len() / width,
                            &mut room.sets,
                        );
                        lanes.score(level(), &self.base, &mut room, rows, width);
                        rooms.give(room);
                    }
                    None => self.walk_rows(samples, first, rows, width),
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
            },
        );
        all
    }

    fn walk_rows(&self, samples: &Samples, first: usize, rows: &mut [f64], width: usize) {
        for (scores, row) in rows.chunks_exact_mut(width).zip(first..) {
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

/// The memory for scoring one block.
struct Room {
    sets: Vec<RowSet>,
    leaves: Vec<RowSet>,
}

impl Room {
    fn new(lanes: &Lanes) -> Self {
        let sets = |count| vec![RowSet::default(); count];
        Self { sets: sets(lanes.sets), leaves: sets(lanes.most_leaves) }
    }
}

impl Lanes {
    /// Writes every lane's sets for the `rows` from `first` on.
    fn fill_sets(
        &self,
        level: Level,
        samples: &Samples,
        first: usize,
        rows: usize,
        sets: &mut [RowSet],
    ) {
        let mut bins = [0; ROWS];
        for (lane, next) in self.lanes.iter().zip(self.lanes.iter().cycle().skip(1)) {
            let columns = [lane, next].map(|lane| column_view(samples, lane.feature));
            lane.binner.fill(level, columns, first, &mut bins[..rows]);
            if let Some(missing) = lane.missing_value {
                for (bin, row) in bins[..rows].iter_mut().zip(first..) {
                    *bin = if columns[0].get(row) as f32 == missing { MISSING } else { *bin };
                }
            }
            let sets = &mut sets[lane.sets.clone()];
            dispatch!(level, simd => match &lane.tests {
                Tests::Numbers(ladder) => ladder.fill(simd, &bins, sets),
                Tests::Categories(tests) => {
                    for (set, test) in sets.iter_mut().zip(tests) {
                        set.store(passing(simd, test, &bins));
                    }
                }
            });
        }
    }

    /// Writes a block's raw scores to the front of each `width`-long row. It adds in the order of the
    /// trees, as a walk does, so that both give the same bits.
    fn score(&self, level: Level, base: &[f64], room: &mut Room, rows: &mut [f64], width: usize) {
        for (output, trees) in self.outputs.iter().enumerate() {
            let mut sums = [base[output]; ROWS];
            let used = &mut sums[..rows.len() / width];
            for group in trees.chunks(4) {
                match <&[LaneTree; 4]>::try_from(group) {
                    Ok(four) if four.iter().all(|tree| tree.steps.len() < 256) => {
                        self.add_small_trees(level, four, room, used);
                    }
                    _ => group.iter().for_each(|tree| self.add_tree(level, tree, room, used)),
                }
            }
            rows.chunks_exact_mut(width).zip(&*used).for_each(|(row, &sum)| row[output] = sum);
        }
    }

    fn add_small_trees(
        &self,
        level: Level,
        trees: &[LaneTree; 4],
        room: &mut Room,
        sums: &mut [f64],
    ) {
        let mut leaves = [[0; ROWS]; 4];
        dispatch!(level, simd => {
            for (tree, leaves) in trees.iter().zip(&mut leaves) {
                positions(simd, self.route(simd, tree, room), leaves);
            }
        });
        let values = trees.each_ref().map(|tree| &self.values[tree.first_value..][..256]);
        for (row, sum) in sums.iter_mut().enumerate().take(ROWS) {
            for (values, leaves) in values.iter().zip(&leaves) {
                *sum += values[usize::from(leaves[row])];
            }
        }
    }

    fn add_tree(&self, level: Level, tree: &LaneTree, room: &mut Room, sums: &mut [f64]) {
        let mut lows = [0; ROWS];
        let mut highs = [0; ROWS];
        dispatch!(level, simd => {
            let runs = positions(simd, self.route(simd, tree, room), &mut lows);
            positions(simd, runs, &mut highs);
        });
        for ((sum, &low), &high) in sums.iter_mut().zip(&lows).zip(&highs) {
            *sum += self.values[tree.first_value + usize::from(u16::from_le_bytes([low, high]))];
        }
    }

    /// The rows of each of the tree's leaves.
    #[inline(always)]
    fn route<'r, S: Simd>(&self, simd: S, tree: &LaneTree, room: &'r mut Room) -> &'r mut [RowSet] {
        let steps = &self.steps[tree.steps.clone()];
        let sets = &room.sets[..];
        let leaves = &mut room.leaves[..=steps.len()];
        leaves[0] = RowSet::ALL;
        for (at, step) in steps.iter().enumerate() {
            let high = step.high as usize;
            let leaf = step.leaf as usize;
            let passing = sets[high + 1].load(simd)
                | sets[high].load(simd) & sets[step.low as usize].load(simd);
            let rows = leaves[leaf].load(simd);
            leaves[leaf].store(rows & !passing);
            leaves[at + 1].store(rows & passing);
        }
        leaves
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replay::descend;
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
            let samples = Samples::from_rows(&values, 3).unwrap();
            let outputs = forest.outputs();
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
            for (_, level) in pml_tensor::internal::simd::levels() {
                let mut scores = vec![0.0; expected.len()];
                let lanes = forest.lanes();
                let mut room = Room::new(lanes);
                for (rows, first) in scores.chunks_mut(ROWS * outputs).zip((0..).step_by(ROWS)) {
                    lanes.fill_sets(level, &samples, first, rows.len() / outputs, &mut room.sets);
                    lanes.score(level, &forest.base, &mut room, rows, outputs);
                }
                prop_assert_eq!(&scores, &expected);
            }
        }
    }
}
