//! Finishing a grown tree: leaf values in full precision, and splits in terms of raw values.

use super::CHUNK_ROWS;
use super::bag::Bag;
use super::loss::Loss;
use super::scores::Router;
use crate::bins::FeatureBins;
use crate::forest::{Rule, Split, Tree};
use crate::replay::{BinTest, Step};
use crate::settings::Resolved;
use crate::tree::{Gradients, GrownTree, leaf_value};
use pml_tensor::internal::parallel;

/// Writes each row's leaf, and gives each leaf its Newton step.
pub(super) fn route_and_step(
    router: &Router<'_>,
    tree: &GrownTree,
    gradients: Gradients<'_>,
    settings: &Resolved,
    leaves: &mut [u16],
) -> Vec<f64> {
    let parts =
        parallel::map(true, leaves.chunks_mut(CHUNK_ROWS).enumerate(), |(index, leaves)| {
            let first = index * CHUNK_ROWS;
            router.route(first, leaves);
            let mut sums = vec![[0.0f64; 2]; tree.leaves.len()];
            let rows = gradients.gradients[first..].iter().zip(&gradients.hessians[first..]);
            for (&leaf, (&gradient, &hessian)) in leaves.iter().zip(rows) {
                let sums = &mut sums[usize::from(leaf)];
                *sums = [sums[0] + f64::from(gradient), sums[1] + f64::from(hessian)];
            }
            sums
        });
    let step = |(leaf, &(_, bounds)): (usize, _)| {
        let total = |at: usize| parts.iter().map(|part| part[leaf][at]).sum::<f64>();
        let units = gradients.units;
        leaf_value(total(0) * units.gradient, total(1) * units.hessian, settings, bounds)
    };
    tree.leaves.iter().enumerate().map(step).collect()
}

/// Gives each leaf the value that fits its rows' residuals best.
pub(super) fn centre(
    loss: &Loss,
    tree: &GrownTree,
    bag: &Bag,
    leaves: &[u16],
    residual: impl Fn(usize) -> f64,
) -> Vec<f64> {
    let mut residuals: Vec<_> =
        tree.leaves.iter().map(|&(rows, _)| Vec::with_capacity(rows)).collect();
    for (row, &leaf) in leaves.iter().enumerate() {
        let weight = bag.weights().map_or(1.0, |weights| f64::from(weights[row]));
        if weight > 0.0 {
            residuals[usize::from(leaf)].push((residual(row), weight));
        }
    }
    parallel::map(
        leaves.len() > CHUNK_ROWS,
        residuals.into_iter().zip(&tree.leaves),
        |(mut rows, (_, bounds))| {
            loss.centre(&mut rows).unwrap_or(0.0).clamp(bounds.low, bounds.high)
        },
    )
}

pub(super) fn finish(
    tree: &GrownTree,
    features: &[FeatureBins],
    output: usize,
    values: Vec<f64>,
) -> Tree {
    let split = |(step, &gain): (&Step, &f64)| {
        let bins = &features[step.column as usize];
        let rule = match step.right {
            BinTest::Range { first, .. } => Rule::AtMost {
                threshold: *bins.thresholds.get(usize::from(first) - 1).unwrap_or(&f64::INFINITY),
                zero_is_missing: false,
            },
            BinTest::Set(_) => {
                let left =
                    bins.codes.iter().zip(0..=255).filter(|&(_, bin)| !step.right.contains(bin));
                Rule::among(left.map(|(&code, _)| code).collect(), 0.0)
            }
        };
        let missing_goes_left = !step.right.contains(bins.missing_bin() as u8);
        let feature = bins.feature as u32;
        Split { leaf: step.leaf, feature, rule, missing_goes_left, missing_value: None, gain }
    };
    let covers = tree.leaves.iter().map(|&(rows, _)| rows as f64).collect();
    Tree::new(output, tree.steps.iter().zip(&tree.gains).map(split).collect(), values, covers)
}
