//! Exact TreeSHAP.
//!
//! On the path to a leaf, let `z` be the share of the training data that passes a feature's splits,
//! and `o` be 1 if the row passes them, else 0. The leaf gives the feature
//! `value * (o - z) * integral of product(z'(1 - t) + o't)` over `t` from 0 to 1, the product being
//! over the path's other features. That is a polynomial, so Gauss-Legendre quadrature is exact, and
//! one pass down the tree and one up serve all leaves and features at once.

use super::{Forest, Tree};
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

impl Forest {
    /// Each feature's contribution to each raw score, as `f64` of shape `[N, outputs, features + 1]`.
    ///
    /// The last value along the last axis is the mean raw score over the training data. With the
    /// contributions it adds up to the row's raw score. These are exact path-dependent SHAP values.
    pub fn explain(&self, samples: &Samples) -> Result<Tensor> {
        self.check_features(samples.features())?;
        let features = self.features;
        let shape = [samples.rows(), self.outputs(), self.features + 1];
        let width = shape[1] * shape[2];
        let mut all = Vec::new();
        all.try_reserve_exact(shape[0].saturating_mul(width)).map_err(|_| {
            Error::new(
                ErrorKind::Limit,
                format!("no memory for {shape:?} contributions; explain fewer rows"),
            )
        })?;
        all.resize(shape[0] * width, 0.0);

        let shapes: Vec<Shape<'_>> = self.trees.iter().map(Shape::new).collect();
        let mut means = self.base.clone();
        let mut rules = BTreeMap::new();
        for shape in &shapes {
            means[shape.tree.output] += shape.mean;
            rules.entry(shape.groups).or_insert_with(|| quadrature(shape.groups));
        }
        let large = samples.rows() * self.leaves() > 1 << 16;
        parallel::for_each(large, all.chunks_mut(TASK_ROWS * width).enumerate(), |(task, out)| {
            let rows = task * TASK_ROWS..task * TASK_ROWS + out.len() / width;
            let views: Vec<_> =
                (0..features).map(|feature| column_view(samples, feature)).collect();
            let values: Vec<f64> =
                rows.flat_map(|row| views.iter().map(move |view| view.get(row))).collect();
            for shape in &shapes {
                for (points, weights) in &rules[&shape.groups] {
                    let mut pass = Pass::new(shape, points, weights);
                    dispatch!(level(), simd => {
                        for (row, out) in values.chunks_exact(features).zip(out.chunks_exact_mut(width)) {
                            pass.add(simd, row, &mut out[shape.tree.output * (features + 1)..]);
                        }
                    });
                }
            }
            for (out, mean) in out.chunks_exact_mut(features + 1).zip(means.iter().cycle()) {
                out[features] = *mean;
            }
        });
        Tensor::from_vec(all, &shape)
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
struct Shape<'a> {
    tree: &'a Tree,
    edges: Vec<Edge>,
    /// The edge into each split but the root.
    entries: Vec<Option<usize>>,
    mean: f64,
    /// Groups of eight quadrature points that make the integral exact.
    groups: usize,
}

impl<'a> Shape<'a> {
    fn new(tree: &'a Tree) -> Self {
        let children = tree.children();
        let count = tree.splits.len();
        let mut edges = vec![Edge::default(); 2 * count];
        let mut covers = vec![0.0; count];
        let mut means = vec![0.0; count];
        let mut entries = vec![None; count];
        for split in (0..count).rev() {
            let sides = children[split].map(|child| match usize::try_from(child) {
                Ok(child) => (covers[child], means[child]),
                Err(_) => (tree.covers[!child as usize], tree.values[!child as usize]),
            });
            covers[split] = sides[0].0 + sides[1].0;
            for (side, (cover, mean)) in sides.into_iter().enumerate() {
                let child = children[split][side];
                let share = if covers[split] > 0.0 { cover / covers[split] } else { 0.5 };
                edges[2 * split + side] = Edge { child, share, ..Edge::default() };
                means[split] += share * mean;
                if child >= 0 {
                    entries[child as usize] = Some(2 * split + side);
                }
            }
        }
        let mut distinct = vec![0usize; count];
        for split in 0..count {
            let mut above = std::iter::successors(entries[split], |edge| entries[edge / 2]);
            let previous =
                above.find(|edge| tree.splits[edge / 2].feature == tree.splits[split].feature);
            distinct[split] = entries[split].map_or(0, |edge| distinct[edge / 2])
                + usize::from(previous.is_none());
            let before = previous.map_or(1.0, |edge| edges[edge].passed);
            for edge in &mut edges[2 * split..2 * split + 2] {
                (edge.previous, edge.passed) = (previous, before * edge.share);
            }
        }
        let groups = distinct.into_iter().max().unwrap_or(0).div_ceil(16);
        Self { tree, edges, entries, mean: *means.first().unwrap_or(&tree.values[0]), groups }
    }
}

/// How a row meets an edge's feature: it failed above, fails here, or passes all so far.
const FAILED_ABOVE: usize = 0;
const PASSES: usize = 2;

/// One tree at one group of quadrature points.
struct Pass<'a> {
    shape: &'a Shape<'a>,
    /// For each edge and case: what the product is multiplied by, and the weight of the sum below.
    factors: Vec<[[Points; 2]; 3]>,
    cases: Vec<usize>,
    /// For each edge: on the way down its product, on the way up its leaves' weighted sum.
    sums: Vec<Points>,
}

impl<'a> Pass<'a> {
    fn new(shape: &'a Shape<'a>, t: &Points, weights: &Points) -> Self {
        let factors = shape.edges.iter().map(|edge| {
            let now = edge.passed;
            let before = edge.previous.map_or(1.0, |above| shape.edges[above].passed);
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
        let edges = shape.edges.len();
        Self {
            shape,
            factors: factors.collect(),
            cases: vec![0; edges],
            sums: vec![[0.0; 8]; edges],
        }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, row: &[f64], contributions: &mut [f64]) {
        let Shape { tree, edges, entries, .. } = self.shape;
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
fn quadrature(groups: usize) -> Vec<(Points, Points)> {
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
        (points.map(|(t, _)| t), points.map(|(_, weight)| weight))
    };
    (0..groups).map(group).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{awkward_value, random_forest, seeded};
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
            let forest = random_forest(seed, 4, 30);
            let found = forest.explain(&Samples::from_rows(&row, 4).unwrap()).unwrap().to_vec::<f64>().unwrap();
            let mut expected = vec![0.0; 15];
            (0..3).for_each(|output| expected[output * 5 + 4] = forest.base[output]);
            for tree in &forest.trees {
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
        let terms = quadrature(5).into_iter().flat_map(|(t, weights)| t.into_iter().zip(weights));
        assert!(
            (terms.map(|(t, weight)| weight * t.powi(79)).sum::<f64>() - 1.0 / 80.0).abs() < 1e-14
        );
    }
}
