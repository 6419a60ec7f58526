//! The values of a grown tree's leaves, in full precision.

use super::sampling::Bag;
use super::scores::Router;
use crate::grow::{Gradients, GrownLeaf, GrownTree, leaf_value};
use crate::objective::{LeafRenewal, Weighted};
use crate::placement::Placement;
use crate::settings::ResolvedSettings;
use pml_model::Result;
use pml_model::internal::CHUNK_ROWS;
use pml_tensor::internal::hash::hash32;
use pml_tensor::internal::parallel;

/// Of a streamed table, a leaf's value is fitted to about this many residuals at most.
pub(super) const MAX_STREAMED_RESIDUALS: usize = 1 << 13;

/// Writes each row's leaf to `leaves`, and returns each leaf's Newton step, output by output.
pub(super) fn newton_leaf_values(
    router: &Router<'_>,
    tree: &GrownTree,
    outputs: &[Gradients<'_>],
    settings: &ResolvedSettings,
    leaves: &mut [u16],
) -> Result<Vec<f64>> {
    let Gradients { placement, scale, .. } = outputs[0];
    let values = outputs.len() * tree.leaves.len();
    let tasks = leaves.chunks_mut(CHUNK_ROWS).enumerate();
    let parts = parallel::map(true, tasks, |(index, leaves)| {
        let first = index * CHUNK_ROWS;
        if placement.is_paged() {
            router.route_copied(first, leaves, || placement.touch(1));
        } else {
            router.route(first, leaves);
        }
        // The unquantized gradient and hessian of each leaf.
        let mut sums = vec![[0.0; 2]; values];
        for (own, sums) in outputs.iter().zip(sums.chunks_mut(tree.leaves.len())) {
            placement.touch(3);
            let rows = own.gradients[first..].iter().zip(&own.hessians[first..]);
            for (&leaf, (&gradient, &hessian)) in leaves.iter().zip(rows) {
                let sums = &mut sums[usize::from(leaf)];
                sums[0] += f64::from(gradient);
                sums[1] += f64::from(hessian);
            }
        }
        sums.into_flattened()
    });
    let sums = placement.sum(&parts, 2 * values)?;
    let step = |(&[gradient, hessian], leaf): (&[f64; 2], &GrownLeaf)| {
        leaf_value(gradient * scale.gradient, hessian * scale.hessian, settings, leaf.bounds)
    };
    Ok(sums.as_chunks().0.iter().zip(tree.leaves.iter().cycle()).map(step).collect())
}

/// Which rows [`renew_leaf_values`] reads.
pub(super) struct Residuals<'a, F> {
    pub(super) placement: &'a Placement,
    pub(super) bag: &'a Bag<'a>,
    /// Each row's.
    pub(super) leaves: &'a [u16],
    pub(super) of_row: F,
    /// A leaf of more rows gives a sample of about so many, which `seed` draws.
    pub(super) max_rows: usize,
    pub(super) seed: u32,
}

/// Gives each leaf the value that fits its rows' residuals best.
pub(super) fn renew_leaf_values(
    renewal: &dyn LeafRenewal,
    tree: &GrownTree,
    residuals: Residuals<'_, impl Fn(usize) -> f64 + Sync>,
) -> Result<Vec<f64>> {
    let Residuals { placement, bag, leaves, of_row, max_rows, seed } = residuals;
    let limit =
        |leaf: &GrownLeaf| (max_rows as f64 / leaf.rows as f64 * f64::from(u32::MAX)) as u32;
    let limits: Vec<u32> = tree.leaves.iter().map(limit).collect();
    let weights = bag.weights();
    let parts = parallel::map(true, leaves.chunks(CHUNK_ROWS).enumerate(), |(index, leaves)| {
        placement.touch(4);
        let mut found = Vec::new();
        for (row, &leaf) in (index * CHUNK_ROWS..).zip(leaves) {
            let weight = weights.map_or(1.0, |weights| f64::from(weights[row]));
            let draw = hash32(seed, (placement.first_row + row) as u32);
            if draw <= limits[usize::from(leaf)] && weight > 0.0 {
                found.extend([f64::from(leaf), of_row(row), weight]);
            }
        }
        found
    });
    let mut by_leaf: Vec<_> =
        tree.leaves.iter().map(|leaf| Vec::with_capacity(leaf.rows.min(max_rows))).collect();
    for &[leaf, value, weight] in placement.concat(parts.concat())?.as_chunks().0 {
        by_leaf[leaf as usize].push(Weighted { value, weight });
    }
    let tasks = by_leaf.into_iter().zip(&tree.leaves);
    Ok(parallel::map(leaves.len() > CHUNK_ROWS, tasks, |(mut residuals, leaf)| {
        let value = if residuals.is_empty() { 0.0 } else { renewal.best_constant(&mut residuals) };
        value.clamp(leaf.bounds.low, leaf.bounds.high)
    }))
}
