//! Rows whose gradients or hessians dwarf the rest, as outliers among the targets or weights do.
//!
//! A node's largest row sets its quantization step, so beside a heavy row the others round to
//! zero. That is harmless while a split gains from the heavy rows. When none does (they cancel, or
//! are fitted already), they all want the same leaf value, and the split search sees each as their
//! mean, scaled down. Leaf values still come from the true gradients.

use super::quantize::{Gradients, Magnitudes, Pooling};
use pml_model::Result;
use std::ops::Range;

/// The number of rows that a typical size is estimated from.
const SAMPLE_ROWS: usize = 64;
/// From this many times the typical size, a row leaves the typical one about a step.
const DWARFING_RATIO: f64 = 4096.0;
/// Rows above this many times the typical size are pooled, and scaled down to it.
const HEAVY_RATIO: f64 = 1024.0;

/// The upper quartiles of a tree's absolute gradients and of its hessians.
#[derive(Clone, Copy, Debug)]
pub(super) struct TypicalRow {
    pub(super) gradient: f64,
    pub(super) hessian: f64,
}

impl TypicalRow {
    /// The typical row of a tree, if the largest dwarfs it. This rank's rows `ids` have the `places`
    /// among all `rows` of the tree.
    pub(super) fn if_dwarfed(
        gradients: Gradients<'_>,
        magnitudes: Magnitudes,
        ids: &[u32],
        (places, rows): (Range<usize>, usize),
    ) -> Result<Option<Self>> {
        if !gradients.may_be_heavy {
            return Ok(None);
        }
        let own: [[f64; 2]; SAMPLE_ROWS] = std::array::from_fn(|at| {
            let place = at * rows / SAMPLE_ROWS;
            if !places.contains(&place) {
                return [0.0; 2];
            }
            gradients.placement.touch(3);
            let id = ids[place - places.start] as usize;
            [gradients.gradients[id], gradients.hessians[id]].map(f64::from)
        });
        let sample = gradients.placement.ranks.max(&[own.as_flattened()], 2 * SAMPLE_ROWS)?;
        let [gradient, hessian] = [0, 1].map(|first| {
            let mut sizes: [f64; SAMPLE_ROWS] = std::array::from_fn(|at| sample[2 * at + first]);
            *sizes.select_nth_unstable_by(SAMPLE_ROWS * 3 / 4, f64::total_cmp).1
        });
        let has_heavy_rows = magnitudes.gradients.largest > DWARFING_RATIO * gradient
            || magnitudes.hessians.largest > DWARFING_RATIO * hessian;
        Ok((has_heavy_rows && gradient > 0.0 && hessian > 0.0).then_some(Self {
            gradient: gradient * gradients.scale.gradient,
            hessian: hessian * gradients.scale.hessian,
        }))
    }

    /// `all`, with the heavy ones among the rows `ids` pooled.
    pub(super) fn pool_heavy_rows<'a>(
        self,
        all: Gradients<'a>,
        ids: &[u32],
    ) -> Result<Gradients<'a>> {
        let max_gradient = HEAVY_RATIO * self.gradient / all.scale.gradient;
        let max_hessian = HEAVY_RATIO * self.hessian / all.scale.hessian;
        let mut pooling = Pooling { limits: [max_gradient, max_hessian], pooled: [0.0; 2] };
        let chunks = all.measure(ids, |gradients, hessians| {
            let rows = gradients.iter().copied().zip(hessians.iter().copied());
            let heavy = rows.filter(|&(gradient, hessian)| pooling.is_heavy(gradient, hessian));
            heavy.fold([0.0; 3], |[gradients, hessians, count], (gradient, hessian)| {
                [gradients + f64::from(gradient), hessians + f64::from(hessian), count + 1.0]
            })
        });
        let sums = all.placement.sum(&chunks, 3)?;
        let gradient = sums[0] / sums[2];
        let hessian = sums[1] / sums[2];
        // One factor for both keeps the leaf value that they want.
        let excess = (gradient.abs() / max_gradient).max(hessian / max_hessian).max(1.0);
        pooling.pooled = [(gradient / excess) as f32, (hessian / excess) as f32];
        Ok(Gradients { pooling: Some(pooling), ..all })
    }
}
