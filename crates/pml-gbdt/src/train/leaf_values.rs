//! Finishing a grown tree: leaf values in full precision, and splits in terms of raw values.

use super::CHUNK_ROWS;
use super::sampling::Bag;
use super::scores::Router;
use crate::binning::BinMapper;
use crate::grow::{Gradients, GrownTree, leaf_value};
use crate::model::{Rule, Split, Tree};
use crate::objective::{LeafRenewal, Weighted};
use crate::routing::{BinPredicate, BinnedSplit};
use crate::settings::ResolvedSettings;
use pml_tensor::internal::parallel;

/// The unquantized gradients and hessians of some of a leaf's rows, summed.
#[derive(Clone, Copy, Default)]
struct LeafSums {
    gradient: f64,
    hessian: f64,
}

/// Writes each row's leaf to `leaves`, and returns each leaf's Newton step, output by output.
pub(super) fn newton_leaf_values(
    router: &Router<'_>,
    tree: &GrownTree,
    outputs: &[Gradients<'_>],
    settings: &ResolvedSettings,
    leaves: &mut [u16],
) -> Vec<f64> {
    let tasks = leaves.chunks_mut(CHUNK_ROWS).enumerate();
    let parts = parallel::map(true, tasks, |(index, leaves)| {
        let first = index * CHUNK_ROWS;
        router.route(first, leaves);
        let mut sums = vec![LeafSums::default(); outputs.len() * tree.leaves.len()];
        for (own, sums) in outputs.iter().zip(sums.chunks_mut(tree.leaves.len())) {
            let rows = own.gradients[first..].iter().zip(&own.hessians[first..]);
            for (&leaf, (&gradient, &hessian)) in leaves.iter().zip(rows) {
                let sums = &mut sums[usize::from(leaf)];
                sums.gradient += f64::from(gradient);
                sums.hessian += f64::from(hessian);
            }
        }
        sums
    });
    let scale = outputs[0].scale;
    let step = |at: usize| {
        let gradient: f64 = parts.iter().map(|part| part[at].gradient).sum();
        let hessian: f64 = parts.iter().map(|part| part[at].hessian).sum();
        let bounds = tree.leaves[at % tree.leaves.len()].bounds;
        leaf_value(gradient * scale.gradient, hessian * scale.hessian, settings, bounds)
    };
    (0..outputs.len() * tree.leaves.len()).map(step).collect()
}

/// Gives each leaf the value that fits its rows' residuals best. `leaves` has each row's leaf.
pub(super) fn renew_leaf_values(
    renewal: &dyn LeafRenewal,
    tree: &GrownTree,
    bag: &Bag,
    leaves: &[u16],
    residual: impl Fn(usize) -> f64,
) -> Vec<f64> {
    let mut residuals: Vec<_> =
        tree.leaves.iter().map(|leaf| Vec::with_capacity(leaf.rows)).collect();
    for (row, &leaf) in leaves.iter().enumerate() {
        let weight = bag.weights().map_or(1.0, |weights| f64::from(weights[row]));
        if weight > 0.0 {
            residuals[usize::from(leaf)].push(Weighted { value: residual(row), weight });
        }
    }
    let tasks = residuals.into_iter().zip(&tree.leaves);
    parallel::map(leaves.len() > CHUNK_ROWS, tasks, |(mut residuals, leaf)| {
        let value = if residuals.is_empty() { 0.0 } else { renewal.best_constant(&mut residuals) };
        value.clamp(leaf.bounds.low, leaf.bounds.high)
    })
}

/// The tree as a model holds it, with these leaf `values`.
pub(super) fn finish_tree(
    tree: &GrownTree,
    mappers: &[BinMapper],
    output: usize,
    values: Vec<f64>,
) -> Tree {
    let splits = tree.splits.iter().zip(&tree.gains);
    let splits = splits.map(|(split, &gain)| unbin(split, &mappers[split.column as usize], gain));
    let covers = tree.leaves.iter().map(|leaf| leaf.rows as f64).collect();
    Tree::new(output, splits.collect(), values, covers)
}

/// A split of bins as one of the feature's values.
fn unbin(split: &BinnedSplit, mapper: &BinMapper, gain: f64) -> Split {
    let rule = match split.right {
        BinPredicate::Range { first, .. } => {
            let threshold =
                *mapper.thresholds.get(usize::from(first) - 1).unwrap_or(&f64::INFINITY);
            Rule::Numerical { threshold, zero_is_missing: false }
        }
        BinPredicate::Set(_) => {
            let left =
                mapper.codes.iter().zip(0..=255).filter(|&(_, bin)| !split.right.contains(bin));
            Rule::categorical(left.map(|(&code, _)| code).collect(), 0.0)
        }
    };
    Split {
        leaf: split.leaf,
        feature: mapper.feature as u32,
        rule,
        missing_goes_left: !split.right.contains(mapper.missing_bin() as u8),
        missing_value: None,
        gain,
    }
}
