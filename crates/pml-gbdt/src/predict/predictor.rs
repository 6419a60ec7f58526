//! Choosing between the two prediction kernels, and applying margins and the link.

use super::batch::BlockScratch;
use super::bitset::BitsetPredictor;
use super::mapped::MappedTrees;
use super::row::RowPredictor;
use super::row_sets::ROWS;
use crate::model::{Ensemble, Link, binary_probabilities};
use crate::pool::Pool;
use fearless_simd::dispatch;
use pml_model::internal::column_view;
use pml_model::{Result, Samples};
use pml_tensor::Tensor;
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;
use std::sync::{Arc, OnceLock};

/// Fewer rows than this are quicker walked one by one than padded to a block.
const FEW_ROWS: usize = 16;
/// Sets cost by the leaves and walks by the depth, so larger trees than this are walked.
const MANY_LEAVES: usize = 4096;
/// The most values of the rows that are walked together.
const WALKED_CELLS: usize = 1 << 16;

/// Whether the link is applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Output {
    RawScores,
    Predictions,
}

/// The forms of one ensemble that the two kernels read, each built when first needed. Every call
/// must pass that same ensemble.
#[derive(Clone, Default)]
pub(crate) struct Predictor {
    rows: OnceLock<RowPredictor>,
    bitsets: OnceLock<BitsetPredictor>,
    /// The trees, if the ensemble was loaded without them.
    mapped: Option<Arc<MappedTrees>>,
}

impl Predictor {
    pub(crate) fn over(mapped: MappedTrees) -> Self {
        Self { mapped: Some(Arc::new(mapped)), ..Self::default() }
    }

    pub(crate) fn mapped(&self) -> Option<&MappedTrees> {
        self.mapped.as_deref()
    }

    /// `ensemble` with its trees, which are copied if they are mapped.
    pub(crate) fn whole<'a>(&'a self, ensemble: &'a Ensemble) -> &'a Ensemble {
        self.mapped().map_or(ensemble, |mapped| mapped.copy(ensemble))
    }

    /// Writes one row's raw scores to the front of `scores`.
    pub(crate) fn row(&self, ensemble: &Ensemble, row: &[f64], scores: &mut [f64]) {
        self.rows(ensemble, row, scores, scores.len());
    }

    /// The same for row-major `rows`, each with `width` places in `scores`.
    fn rows(&self, ensemble: &Ensemble, rows: &[f64], scores: &mut [f64], width: usize) {
        let outputs = ensemble.outputs();
        let rows = || rows.chunks_exact(ensemble.features());
        for (row, scores) in rows().zip(scores.chunks_exact_mut(width)) {
            scores[..outputs].copy_from_slice(ensemble.base());
            if let Some(mapped) = self.mapped() {
                mapped.add(row, &mut scores[..outputs]);
            }
        }
        if self.mapped.is_none() {
            let trees = ensemble.trees();
            let walker = self.rows.get_or_init(|| RowPredictor::new(trees));
            walker.add(trees, rows(), scores, [outputs, width]);
        }
        if let Some(trend) = ensemble.trend() {
            for (row, scores) in rows().zip(scores.chunks_exact_mut(width)) {
                scores[0] += trend.at(row[trend.feature]);
            }
        }
    }

    /// The `output` of each of `samples`, from row-major `margins` if there are any.
    pub(crate) fn batch(
        &self,
        ensemble: &Ensemble,
        samples: &Samples,
        margins: Option<&[f64]>,
        output: Output,
    ) -> Result<Tensor> {
        let is_few = samples.rows() < FEW_ROWS;
        let ensemble = if is_few { ensemble } else { self.whole(ensemble) };
        let outputs = ensemble.outputs();
        let width = if output == Output::Predictions { ensemble.width() } else { outputs };
        let leaves = ensemble.leaves();
        let is_large = samples.rows() * (leaves + 8 * ensemble.features()) > 1 << 22;
        let suits_sets = !is_few && leaves <= MANY_LEAVES * ensemble.trees().len();
        let bitsets = suits_sets.then(|| self.bitsets(ensemble));
        let pool = Pool::new();
        let mut all = vec![0.0; samples.rows() * width];
        let blocks = all.chunks_mut(ROWS * width).zip((0..).step_by(ROWS));
        parallel::for_each(is_large, blocks, |(block, first)| {
            if let Some(bitsets) = bitsets {
                let mut scratch = pool.take().unwrap_or_else(|| BlockScratch::new(bitsets));
                bitsets.fill_sets(level(), samples, first, block.len() / width, &mut scratch);
                bitsets.score(level(), ensemble, &mut scratch, block, width);
                pool.give(scratch);
                if let Some(trend) = ensemble.trend() {
                    let values = column_view(samples, trend.feature);
                    block
                        .iter_mut()
                        .zip(first..)
                        .for_each(|(score, row)| *score += trend.at(values.get(row)));
                }
            } else {
                self.walk_rows(ensemble, samples, first, block, width);
            }
            if let Some(margins) = margins {
                let margins = margins[first * outputs..].chunks(outputs);
                for (row, margins) in block.chunks_exact_mut(width).zip(margins) {
                    row.iter_mut().zip(margins).for_each(|(score, margin)| *score += margin);
                }
            }
            if output == Output::Predictions {
                dispatch!(level(), _ => apply_link(ensemble.link(), block, width));
            }
        });
        Tensor::from_vec(all, &[samples.rows(), width])
    }

    fn bitsets(&self, ensemble: &Ensemble) -> &BitsetPredictor {
        self.bitsets.get_or_init(|| BitsetPredictor::new(ensemble))
    }

    fn walk_rows(
        &self,
        ensemble: &Ensemble,
        samples: &Samples,
        first: usize,
        block: &mut [f64],
        width: usize,
    ) {
        let features = ensemble.features();
        let cells = |row| (0..features).map(move |at| column_view(samples, at).get(row));
        let batch_rows = (WALKED_CELLS / features).max(1);
        for (block, first) in
            block.chunks_mut(batch_rows * width).zip((first..).step_by(batch_rows))
        {
            let rows: Vec<f64> = (first..first + block.len() / width).flat_map(cells).collect();
            self.rows(ensemble, &rows, block, width);
        }
    }
}

#[inline(always)]
fn apply_link(link: Link, block: &mut [f64], width: usize) {
    if link == Link::Logistic && width == 2 {
        // The commonest case, in a form that vectorises across rows.
        for row in block.as_chunks_mut::<2>().0 {
            *row = binary_probabilities(row[0]);
        }
    } else if link != Link::Identity {
        for row in block.chunks_exact_mut(width) {
            link.apply(row);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Rule;
    use crate::routing::descend;
    use crate::testing::{awkward_value, random_ensemble, seeded};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(40))]

        #[test]
        fn both_kernels_give_the_bits_of_a_plain_descent(
            seed: u64,
            max_splits in prop::sample::select(vec![3, 70, 600]),
            mut values in prop::collection::vec(awkward_value(), 3..900),
        ) {
            let ensemble = random_ensemble(seed, 3, max_splits);
            for split in ensemble.splits().take(200) {
                match &split.rule {
                    Rule::Numerical { threshold: t, .. } => values.extend([t.next_down(), *t, t.next_up(), *t]),
                    Rule::Categorical { codes, .. } => values.extend(codes.iter().take(4).map(|&c| f64::from(c))),
                }
            }
            values.truncate(values.len() / 3 * 3);
            let samples = Samples::from_rows(&values, 3).unwrap();
            let outputs = ensemble.outputs();
            let predictor = Predictor::default();
            let mut expected = Vec::new();
            for row in values.chunks(3) {
                let mut plain = ensemble.base().to_vec();
                for tree in ensemble.trees() {
                    let goes_right = |at: usize| tree.splits[at].goes_right(row[tree.splits[at].feature as usize]);
                    let leaf = descend(&tree.children(), goes_right);
                    (0..tree.width()).for_each(|at| plain[tree.output + at] += tree.values[leaf * tree.width() + at]);
                }
                let mut walked = vec![0.0; outputs];
                predictor.row(&ensemble, row, &mut walked);
                prop_assert_eq!(&walked, &plain);
                expected.extend(plain);
            }
            for (_, level) in pml_tensor::internal::simd::levels() {
                let mut scores = vec![0.0; expected.len()];
                let bitsets = predictor.bitsets(&ensemble);
                let mut scratch = BlockScratch::new(bitsets);
                for (rows, first) in scores.chunks_mut(ROWS * outputs).zip((0..).step_by(ROWS)) {
                    bitsets.fill_sets(level, &samples, first, rows.len() / outputs, &mut scratch);
                    bitsets.score(level, &ensemble, &mut scratch, rows, outputs);
                }
                prop_assert_eq!(&scores, &expected);
            }
        }
    }
}
