//! Exact TreeSHAP.
//!
//! On the path to a leaf, let `z` be the share of the training data that passes a feature's splits,
//! and `o` be 1 if the row passes them, else 0. The leaf gives the feature
//! `value * (o - z) * integral of product(z'(1 - t) + o't)` over `t` from 0 to 1, the product being
//! over the path's other features. That is a polynomial, so Gauss-Legendre quadrature is exact, and
//! one pass down the tree and one up serve all leaves and features at once.

use crate::model::{Ensemble, Tree};
use fearless_simd::{dispatch, f64x8, prelude::*};
use pml_model::internal::column_view;
use pml_model::{Error, ErrorKind, Result, Samples};
use pml_tensor::Tensor;
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;
use std::array::from_fn;
use std::collections::BTreeMap;

const TASK_ROWS: usize = 256;

/// A function of `t`, at eight of the quadrature points.
type Points = [f64; 8];

/// Eight points of a quadrature rule.
struct PointGroup {
    points: Points,
    weights: Points,
}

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

    let explainer = Explainer::new(ensemble);
    let is_large = samples.rows() * ensemble.leaves() > 1 << 16;
    let tasks = all.chunks_mut(TASK_ROWS * width).zip((0..).step_by(TASK_ROWS));
    parallel::for_each(is_large, tasks, |(out, first)| explainer.explain(samples, first, out));
    Tensor::from_vec(all, &shape)
}

/// What explaining needs to know of an ensemble, whatever the rows.
struct Explainer<'a> {
    trees: Vec<TreePaths<'a>>,
    /// Each output's mean raw score over the training data.
    means: Vec<f64>,
    /// Quadrature rules, by their number of groups.
    rules: BTreeMap<usize, Vec<PointGroup>>,
}

impl<'a> Explainer<'a> {
    fn new(ensemble: &'a Ensemble) -> Self {
        let trees: Vec<TreePaths<'a>> = ensemble.trees().iter().map(TreePaths::new).collect();
        let mut means = ensemble.base().to_vec();
        let mut rules = BTreeMap::new();
        for paths in &trees {
            means[paths.tree.output] += paths.mean;
            rules.entry(paths.groups).or_insert_with(|| quadrature(paths.groups));
        }
        Self { trees, means, rules }
    }

    /// Fills `out`, which is zero, for the rows from `first` on.
    fn explain(&self, samples: &Samples, first: usize, out: &mut [f64]) {
        let features = samples.features();
        let width = self.means.len() * (features + 1);
        let rows = first..first + out.len() / width;
        let views: Vec<_> = (0..features).map(|feature| column_view(samples, feature)).collect();
        let values: Vec<f64> =
            rows.flat_map(|row| views.iter().map(move |view| view.get(row))).collect();
        for paths in &self.trees {
            let offset = paths.tree.output * (features + 1);
            for group in &self.rules[&paths.groups] {
                let mut pass = Pass::new(paths, &group.points, &group.weights);
                dispatch!(level(), simd => {
                    for (row, out) in values.chunks_exact(features).zip(out.chunks_exact_mut(width)) {
                        pass.add(simd, row, &mut out[offset..]);
                    }
                });
            }
        }
        for (out, mean) in out.chunks_exact_mut(features + 1).zip(self.means.iter().cycle()) {
            out[features] = *mean;
        }
    }
}

/// The way from split `e / 2` to its child on side `e % 2`.
#[derive(Clone, Copy, Default)]
struct Edge {
    child: i32,
    /// The child's share of the split's cover.
    share: f64,
    /// `z` for this edge's feature, down to and including this edge.
    passed: f64,
    /// The nearest edge above with the same feature.
    previous: Option<usize>,
}

/// What the passes need to know of a tree, whatever the row.
struct TreePaths<'a> {
    tree: &'a Tree,
    edges: Vec<Edge>,
    /// The edge into each split but the root.
    entries: Vec<Option<usize>>,
    mean: f64,
    /// Groups of eight quadrature points that make the integral exact.
    groups: usize,
}

/// The training data below a node.
#[derive(Clone, Copy, Default)]
struct Subtree {
    cover: f64,
    mean: f64,
}

impl<'a> TreePaths<'a> {
    fn new(tree: &'a Tree) -> Self {
        let children = tree.children();
        let count = tree.splits.len();
        let mut edges = vec![Edge::default(); 2 * count];
        let mut subtrees = vec![Subtree::default(); count];
        let mut entries = vec![None; count];
        for split in (0..count).rev() {
            let sides = children[split].map(|child| match usize::try_from(child) {
                Ok(child) => subtrees[child],
                Err(_) => {
                    let leaf = !child as usize;
                    Subtree { cover: tree.covers[leaf], mean: tree.values[leaf] }
                }
            });
            let cover = sides[0].cover + sides[1].cover;
            subtrees[split].cover = cover;
            for (side, below) in sides.into_iter().enumerate() {
                let child = children[split][side];
                let share = if cover > 0.0 { below.cover / cover } else { 0.5 };
                edges[2 * split + side] = Edge { child, share, ..Edge::default() };
                subtrees[split].mean += share * below.mean;
                if child >= 0 {
                    entries[child as usize] = Some(2 * split + side);
                }
            }
        }
        let groups = link_repeated_features(tree, &entries, &mut edges).div_ceil(16);
        let mean = subtrees.first().map_or(tree.values[0], |root| root.mean);
        Self { tree, edges, entries, mean, groups }
    }
}

/// Sets `previous` and `passed` of each edge, and returns the most distinct features on a path.
fn link_repeated_features(tree: &Tree, entries: &[Option<usize>], edges: &mut [Edge]) -> usize {
    let mut distinct = vec![0usize; tree.splits.len()];
    for split in 0..tree.splits.len() {
        let feature = tree.splits[split].feature;
        let mut above = std::iter::successors(entries[split], |edge| entries[edge / 2]);
        let previous = above.find(|edge| tree.splits[edge / 2].feature == feature);
        let distinct_above = entries[split].map_or(0, |edge| distinct[edge / 2]);
        distinct[split] = distinct_above + usize::from(previous.is_none());
        let passed_above = previous.map_or(1.0, |edge| edges[edge].passed);
        for edge in &mut edges[2 * split..2 * split + 2] {
            edge.previous = previous;
            edge.passed = passed_above * edge.share;
        }
    }
    distinct.into_iter().max().unwrap_or(0)
}

/// How a row meets an edge's feature: it failed above, fails here, or passes all so far.
const FAILED_ABOVE: usize = 0;
const PASSES: usize = 2;

/// One tree at one group of quadrature points.
struct Pass<'a> {
    paths: &'a TreePaths<'a>,
    /// For each edge and case: what the product is multiplied by, and the weight of the sum below.
    factors: Vec<[[Points; 2]; 3]>,
    cases: Vec<usize>,
    /// For each edge: on the way down its product, on the way up its leaves' weighted sum.
    sums: Vec<Points>,
}

impl<'a> Pass<'a> {
    fn new(paths: &'a TreePaths<'a>, t: &Points, weights: &Points) -> Self {
        let factors = paths.edges.iter().map(|edge| {
            let now = edge.passed;
            let before = edge.previous.map_or(1.0, |above| paths.edges[above].passed);
            let term = |z: f64, at: usize| z * (1.0 - t[at]) + t[at];
            // What the edge above credited for these leaves is taken back.
            let weight =
                |own: f64, at: usize| weights[at] * (own - (1.0 - before) / term(before, at));
            let fails = [
                from_fn(|at| now * (1.0 - t[at]) / term(before, at)),
                from_fn(|at| weight(-1.0 / (1.0 - t[at]), at)),
            ];
            let passes = [
                from_fn(|at| term(now, at) / term(before, at)),
                from_fn(|at| weight((1.0 - now) / term(now, at), at)),
            ];
            [[[edge.share; 8], [0.0; 8]], fails, passes]
        });
        let edges = paths.edges.len();
        Self {
            paths,
            factors: factors.collect(),
            cases: vec![0; edges],
            sums: vec![[0.0; 8]; edges],
        }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, row: &[f64], contributions: &mut [f64]) {
        let TreePaths { tree, edges, entries, .. } = self.paths;
        for (at, split) in tree.splits.iter().enumerate() {
            let taken = usize::from(split.goes_right(row[split.feature as usize]));
            let passed_above = edges[2 * at].previous.is_none_or(|edge| self.cases[edge] == PASSES);
            let product =
                f64x8::load_array(simd, entries[at].map_or([1.0; 8], |edge| self.sums[edge]));
            for side in 0..2 {
                let edge = 2 * at + side;
                let case = if passed_above { 1 + usize::from(side == taken) } else { FAILED_ABOVE };
                self.cases[edge] = case;
                (product * f64x8::load_array_ref(simd, &self.factors[edge][case][0]))
                    .store_array(&mut self.sums[edge]);
            }
        }
        for (at, split) in tree.splits.iter().enumerate().rev() {
            let mut below = f64x8::splat(simd, 0.0);
            let mut credit = f64x8::splat(simd, 0.0);
            for edge in [2 * at, 2 * at + 1] {
                let value = tree.values.get(!edges[edge].child as usize).copied().unwrap_or(1.0);
                let sum = f64x8::load_array_ref(simd, &self.sums[edge]) * value;
                credit +=
                    sum * f64x8::load_array_ref(simd, &self.factors[edge][self.cases[edge]][1]);
                below += sum;
            }
            contributions[split.feature as usize] += credit.reduce_sum();
            if let Some(edge) = entries[at] {
                below.store_array(&mut self.sums[edge]);
            }
        }
    }
}

/// The Gauss-Legendre points on 0 to 1 with their weights, in groups of eight.
fn quadrature(groups: usize) -> Vec<PointGroup> {
    let count = 8.0 * groups as f64;
    let point = |index: usize| {
        let mut x = libm::cos(std::f64::consts::PI * (index as f64 + 0.75) / (count + 0.5));
        let mut slope = 1.0;
        // Newton's method on the Legendre polynomial.
        for _ in 0..8 {
            let (value, lower) = (1..=8 * groups).fold((1.0, 0.0), |(value, lower), degree| {
                let degree = degree as f64;
                (((2.0 * degree - 1.0) * x * value - (degree - 1.0) * lower) / degree, value)
            });
            slope = count * (x * value - lower) / (x * x - 1.0);
            x -= value / slope;
        }
        ((1.0 + x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    let group = |group: usize| {
        let points: [_; 8] = from_fn(|at| point(8 * group + at));
        PointGroup { points: points.map(|(t, _)| t), weights: points.map(|(_, weight)| weight) }
    };
    (0..groups).map(group).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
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
            for tree in ensemble.trees() {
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
    }

    #[test]
    fn many_points_integrate_a_high_power_exactly() {
        let terms =
            quadrature(5).into_iter().flat_map(|group| group.points.into_iter().zip(group.weights));
        assert!(
            (terms.map(|(t, weight)| weight * t.powi(79)).sum::<f64>() - 1.0 / 80.0).abs() < 1e-14
        );
    }
}
