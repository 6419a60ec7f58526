//! Scoring rows straight from a mapped file, which processes share.

use crate::binning::{NEAR_ZERO, code_of};
use crate::model::saved_trees::{
    ALL_OUTPUTS, CATEGORICAL, HAS_MISSING_VALUE, MISSING_GOES_LEFT, ZERO_IS_MISSING,
};
use crate::model::{Ensemble, SavedTrees};
use pml_model::Result;
use std::sync::OnceLock;

/// Checked trees that stay in their file.
pub(crate) struct MappedTrees {
    saved: SavedTrees,
    /// The position of each categorical split among all splits.
    categorical_splits: Vec<usize>,
    /// Where each of their sets starts among all codes, and where the last ends.
    set_starts: Vec<usize>,
    /// The position of each split that has a missing value of its own.
    missing_value_splits: Vec<usize>,
    copy: OnceLock<Ensemble>,
}

impl MappedTrees {
    /// Checks the trees against `header`, which is their ensemble without them.
    pub(crate) fn new(saved: SavedTrees, header: &Ensemble) -> Result<Self> {
        let mut indices = 0..;
        saved.for_each_tree(|tree| header.check_tree(indices.next().unwrap_or_default(), &tree))?;
        let flags = &saved.flags.values()[..saved.leaves.values().len()];
        let splits_with = |flag: u8| (0..flags.len()).filter(|&at| flags[at] & flag != 0).collect();
        let categorical_splits: Vec<usize> = splits_with(CATEGORICAL);
        let mut set_starts = vec![0];
        for (set, &size) in saved.set_sizes.values()[..categorical_splits.len()].iter().enumerate()
        {
            set_starts.push(set_starts[set] + size as usize);
        }
        let missing_value_splits = splits_with(HAS_MISSING_VALUE);
        Ok(Self {
            saved,
            categorical_splits,
            set_starts,
            missing_value_splits,
            copy: OnceLock::new(),
        })
    }

    pub(crate) fn saved(&self) -> &SavedTrees {
        &self.saved
    }

    /// The whole ensemble in this process's own memory. It is made on first use, and kept.
    pub(crate) fn copy(&self, header: &Ensemble) -> &Ensemble {
        self.copy.get_or_init(|| {
            let whole = self.saved.to_trees().and_then(|trees| header.clone().extended(trees));
            whole.expect("the trees were checked, and their file does not change")
        })
    }

    /// Adds each tree's leaf value for `row` to its output's score, in the order of the trees.
    ///
    /// A file lists no children. A leaf's next split is the first later one that names it, so a walk
    /// is one scan of the tree's splits.
    pub(super) fn add(&self, row: &[f64], scores: &mut [f64]) {
        let saved = &self.saved;
        let leaves = saved.leaves.values();
        let values = saved.leaf_values.values();
        let features = saved.features.values();
        let thresholds = saved.thresholds.values();
        let flags = saved.flags.values();
        let trees = saved.split_counts.values().iter().zip(saved.outputs.values());
        let mut first = 0;
        let mut first_value = 0;
        for (&count, &output) in trees {
            let end = first + count as usize;
            let mut leaf = 0;
            let mut next = first;
            while let Some(skipped) = leaves[next..end].iter().position(|&named| named == leaf) {
                let split = next + skipped;
                next = split + 1;
                let value = row[features[split] as usize];
                if self.goes_right(split, flags[split], thresholds[split], value) {
                    leaf = (next - first) as i32;
                }
            }
            let width = if output == ALL_OUTPUTS { saved.vector_width } else { 1 };
            let own = &values[first_value + leaf as usize * width..][..width];
            let scores = &mut scores[output.max(0) as usize..];
            scores.iter_mut().zip(own).for_each(|(score, value)| *score += value);
            first_value += (count as usize + 1) * width;
            first = end;
        }
    }

    /// [`Split::goes_right`](crate::model::Split::goes_right) for a saved split.
    #[inline]
    fn goes_right(&self, split: usize, flags: u8, threshold: f64, value: f64) -> bool {
        let position_in = |splits: &[usize]| splits.partition_point(|&other| other < split);
        let own_missing_value =
            || self.saved.missing_values.values()[position_in(&self.missing_value_splits)];
        let is_missing = value.is_nan()
            || (flags & ZERO_IS_MISSING != 0 && value.abs() <= NEAR_ZERO)
            || (flags & HAS_MISSING_VALUE != 0 && own_missing_value() == value as f32);
        if is_missing {
            return flags & MISSING_GOES_LEFT == 0;
        }
        if flags & CATEGORICAL == 0 {
            return value > threshold;
        }
        let set = position_in(&self.categorical_splits);
        let codes = &self.saved.set_codes.values()[self.set_starts[set]..self.set_starts[set + 1]];
        code_of(value, threshold)
            .is_none_or(|code| codes.binary_search_by_key(&code, |&known| known as u32).is_err())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{History, state};
    use crate::predict::Predictor;
    use crate::testing::{awkward_value, random_ensemble, seeded};
    use pml_model::{DynStateful, Registry, StateReader, StateWriter, Stateful};
    use proptest::prelude::*;

    /// Saves an ensemble, and loads it as if its file were mapped.
    struct RoundTrip(Ensemble, Option<MappedTrees>);

    impl Stateful for RoundTrip {
        const KIND: &'static str = "test.round_trip";

        fn save_state(&self, writer: &mut StateWriter) -> Result<()> {
            state::save(&self.0, &History::default(), writer)
        }

        fn load_state(reader: &StateReader<'_>) -> Result<Self> {
            let header = state::load_without_trees(reader, true)?;
            let trees = MappedTrees::new(SavedTrees::new(reader)?, &header)?;
            Ok(Self(header, Some(trees)))
        }
    }

    proptest! {
        #![proptest_config(seeded(40))]

        #[test]
        fn a_scan_gives_the_bits_of_a_walk(
            seed: u64,
            values in prop::collection::vec(awkward_value(), 3..300),
        ) {
            let ensemble = random_ensemble(seed, 3, 70);
            let saved = RoundTrip(ensemble.clone(), None).to_state().unwrap();
            let RoundTrip(header, trees) = saved.load(&Registry::new()).unwrap();
            let trees = trees.unwrap();
            let predictor = Predictor::default();
            for row in values.chunks_exact(3) {
                let mut walked = [0.0; 3];
                predictor.row(&ensemble, row, &mut walked);
                let mut scanned = header.base().to_vec();
                trees.add(row, &mut scanned);
                prop_assert_eq!(&scanned[..], &walked[..]);
            }
            prop_assert_eq!(trees.copy(&header).trees(), ensemble.trees());
        }
    }
}
