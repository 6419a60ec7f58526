//! Exact TreeSHAP.
//!
//! A feature's Shapley value is the integral, over `t` from 0 to 1, of what knowing it adds when each
//! other feature is known with probability `t`. That is a polynomial in `t`, so Gauss-Legendre
//! quadrature is exact, and at each point one pass down a tree and one up serve all features.
//!
//! At a split, let `s` be the left child's share of the training data, and `b` the share that has
//! passed the splits above on the same feature. Let `δ` be `1 - s` if the row goes left, `-s` if it goes
//! right, and 0 if it has failed one of those splits. With `d = b(1 - t) + t`:
//!
//! - the probability of going left is `f = s + δt/d`;
//! - `P`, that of reaching a node, is the product of these from the root;
//! - `S`, a node's expected value, is `f S_left + (1 - f) S_right`;
//! - the split credits its feature with `P δ (S_left - S_right) b/d²`.

mod pass;
mod paths;
mod quadrature;

use crate::model::Ensemble;
use fearless_simd::{Level, dispatch};
use pass::{Block, LANES, Pass};
use paths::TreePaths;
use pml_model::internal::column_view;
use pml_model::{Error, ErrorKind, Result, Samples};
use pml_tensor::Tensor;
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;
use quadrature::{Point, gauss_legendre};
use std::collections::BTreeMap;

const TASK_ROWS: usize = 256;
/// The vectors of rows that go through a tree together. Fewer spend more on branches.
const BLOCK_VECTORS: usize = 16;

/// The SHAP values of `samples`, of shape `[N, outputs, features + 1]`. The last is the mean score.
pub(crate) fn shap_values(ensemble: &Ensemble, samples: &Samples) -> Result<Tensor> {
    let shape = [samples.rows(), ensemble.outputs(), ensemble.features() + 1];
    let width = shape[1] * shape[2];
    let mut all = Vec::new();
    if all.try_reserve_exact(samples.rows().saturating_mul(width)).is_err() {
        let message = format!("no memory for {shape:?} contributions; explain fewer rows");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    all.resize(samples.rows() * width, 0.0);

    let is_large = samples.rows() * ensemble.leaves() > 1 << 18;
    let explainer = Explainer::new(ensemble, is_large);
    let tasks = all.chunks_mut(TASK_ROWS * width).zip((0..).step_by(TASK_ROWS));
    parallel::for_each(is_large, tasks, |(out, first)| match out.len() / width {
        ..=8 => explainer.explain::<1>(level(), samples, first, out),
        _ => explainer.explain::<BLOCK_VECTORS>(level(), samples, first, out),
    });
    if let Some(trend) = ensemble.trend() {
        let values = column_view(samples, trend.feature);
        for (row, contributions) in all.chunks_mut(width).enumerate() {
            contributions[trend.feature] += trend.at(values.get(row));
        }
    }
    Tensor::from_vec(all, &shape)
}

/// What explaining needs to know of an ensemble, whatever the rows.
struct Explainer<'a> {
    /// Those that have a split.
    trees: Vec<TreePaths<'a>>,
    /// Each output's mean raw score over the training data.
    means: Vec<f64>,
    /// Quadrature rules, by the number of distinct features on a path for which they are exact.
    rules: BTreeMap<usize, Vec<Point>>,
}

impl<'a> Explainer<'a> {
    fn new(ensemble: &'a Ensemble, is_large: bool) -> Self {
        let parts =
            ensemble.trees().iter().flat_map(|tree| (0..tree.width()).map(move |at| (tree, at)));
        let mut trees = parallel::map(is_large, parts, |(tree, at)| TreePaths::new(tree, at));
        let mut means = ensemble.base().to_vec();
        let mut rules = BTreeMap::new();
        for paths in &trees {
            means[paths.output] += paths.mean;
            let features = paths.distinct_features;
            rules.entry(features).or_insert_with(|| gauss_legendre(features.div_ceil(2)));
        }
        trees.retain(|paths| !paths.nodes.is_empty());
        Self { trees, means, rules }
    }

    /// Fills `out` for the rows from `first` on. A row's result does not depend on its block.
    fn explain<const VECTORS: usize>(
        &self,
        level: Level,
        samples: &Samples,
        first: usize,
        out: &mut [f64],
    ) {
        let features = samples.features();
        let outputs = self.means.len();
        let rows = out.len() / (outputs * (features + 1));
        let block_rows = VECTORS * LANES;
        let blocks = rows.div_ceil(block_rows);
        let mut values = vec![Block::<VECTORS>::ZEROS; blocks * features];
        for feature in 0..features {
            let column = column_view(samples, feature);
            for row in 0..rows {
                let block = &mut values[row / block_rows * features + feature];
                block.0.as_flattened_mut()[row % block_rows] = column.get(first + row);
            }
        }

        // By output, then block, then feature.
        let mut contributions = vec![Block::ZEROS; outputs * values.len()];
        let mut pass = Pass::default();
        for paths in &self.trees {
            pass.prepare(paths, &self.rules[&paths.distinct_features]);
            let of_output = &mut contributions[paths.output * values.len()..][..values.len()];
            dispatch!(level, simd => {
                for (values, credited) in values.chunks(features).zip(of_output.chunks_mut(features)) {
                    pass.add(simd, paths, values, credited);
                }
            });
        }

        for (at, out) in out.chunks_exact_mut(features + 1).enumerate() {
            let row = at / outputs;
            let output = at % outputs;
            let credited = &contributions[(output * blocks + row / block_rows) * features..];
            for (slot, block) in out[..features].iter_mut().zip(credited) {
                *slot = block.0.as_flattened()[row % block_rows];
            }
            out[features] = self.means[output];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Tree;
    use crate::testing::{awkward_value, random_ensemble, seeded};
    use proptest::prelude::*;

    /// The tree's cover and its expected value when only the features in `known` are.
    fn expectation(
        tree: &Tree,
        children: &[[i32; 2]],
        at: i32,
        row: &[f64],
        known: usize,
    ) -> (f64, f64) {
        let Some(split) = tree.splits.get(at as usize) else {
            let leaf = if at < 0 { !at as usize } else { 0 };
            return (tree.covers[leaf], tree.values[leaf]);
        };
        let [left, right] =
            children[at as usize].map(|child| expectation(tree, children, child, row, known));
        let cover = left.0 + right.0;
        let share = match known >> split.feature & 1 {
            1 => f64::from(split.goes_right(row[split.feature as usize])),
            _ if cover == 0.0 => 0.5,
            _ => right.0 / cover,
        };
        (cover, (1.0 - share) * left.1 + share * right.1)
    }

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn contributions_are_shapley_values(seed: u64, row in prop::collection::vec(awkward_value(), 4)) {
            let ensemble = random_ensemble(seed, 4, 30);
            let found = shap_values(&ensemble, &Samples::from_rows(&row, 4).unwrap()).unwrap().to_vec::<f64>().unwrap();
            let mut expected = vec![0.0; 15];
            (0..3).for_each(|output| expected[output * 5 + 4] = ensemble.base()[output]);
            let scalar_trees = ensemble.trees().iter().flat_map(|tree| (0..tree.width()).map(|at| Tree {
                output: tree.output + at,
                values: tree.values[at..].iter().step_by(tree.width()).copied().collect(),
                ..tree.clone()
            }));
            for tree in &scalar_trees.collect::<Vec<_>>() {
                let worth = |known| expectation(tree, &tree.children(), 0, &row, known).1;
                expected[tree.output * 5 + 4] += worth(0);
                for (feature, known) in (0..4).flat_map(|f| (0..16usize).map(move |known| (f, known))) {
                    let weight = [6.0, 2.0, 2.0, 6.0, 0.0][known.count_ones() as usize] / 24.0;
                    expected[tree.output * 5 + feature] += weight * (worth(known | 1 << feature) - worth(known));
                }
            }
            for (found, expected) in found.iter().zip(expected) {
                prop_assert!((found - expected).abs() < 1e-11, "{found} is not {expected}");
            }
        }

        #[test]
        fn a_row_gives_the_same_bits_alone_in_any_block_and_at_every_level(
            seed: u64,
            mut values in prop::collection::vec(awkward_value(), 40..400),
        ) {
            let ensemble = random_ensemble(seed, 4, 30);
            values.truncate(values.len() / 4 * 4);
            let samples = Samples::from_rows(&values, 4).unwrap();
            let explainer = Explainer::new(&ensemble, false);
            let mut alone = vec![0.0; samples.rows() * 15];
            for (row, out) in alone.chunks_mut(15).enumerate() {
                explainer.explain::<1>(level(), &samples, row, out);
            }
            for (_, level) in pml_tensor::internal::simd::levels() {
                let mut together = vec![0.0; alone.len()];
                explainer.explain::<BLOCK_VECTORS>(level, &samples, 0, &mut together);
                prop_assert_eq!(&together, &alone);
            }
        }
    }
}
