//! Rows whose gradients or hessians dwarf the rest, as outliers among the targets or weights do.
//!
//! A node's largest row sets its quantization step, so beside a heavy row the others round to
//! zero. That is harmless while a split gains from the heavy rows. When none does (they cancel, or
//! are fitted already), they all want the same leaf value, and the split search sees each as their
//! mean, scaled down. Leaf values still come from the true gradients.

use super::quantize::{Gradients, Magnitudes};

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

/// A node's gradients and hessians, in the order of its rows, with the heavy ones pooled.
pub(super) struct PooledRows {
    pub(super) gradients: Vec<f32>,
    pub(super) hessians: Vec<f32>,
}

impl TypicalRow {
    /// The typical one of the rows `ids`, if the largest of them dwarfs it.
    pub(super) fn if_dwarfed(
        gradients: Gradients<'_>,
        magnitudes: Magnitudes,
        ids: &[u32],
    ) -> Option<Self> {
        if !gradients.may_be_heavy {
            return None;
        }
        let upper_quartile = |values: &[f32]| {
            let mut sample: [f32; SAMPLE_ROWS] =
                std::array::from_fn(|at| values[ids[at * ids.len() / SAMPLE_ROWS] as usize].abs());
            f64::from(*sample.select_nth_unstable_by(SAMPLE_ROWS * 3 / 4, f32::total_cmp).1)
        };
        let gradient = upper_quartile(gradients.gradients);
        let hessian = upper_quartile(gradients.hessians);
        let has_heavy_rows = magnitudes.gradients.largest > DWARFING_RATIO * gradient
            || magnitudes.hessians.largest > DWARFING_RATIO * hessian;
        (has_heavy_rows && gradient > 0.0 && hessian > 0.0).then_some(Self {
            gradient: gradient * gradients.scale.gradient,
            hessian: hessian * gradients.scale.hessian,
        })
    }

    /// The gradients and the hessians of the rows `ids`, with the heavy ones pooled.
    pub(super) fn pool_heavy_rows(self, all: Gradients<'_>, ids: &[u32]) -> PooledRows {
        let mut gradients: Vec<f32> = ids.iter().map(|&id| all.gradients[id as usize]).collect();
        let mut hessians: Vec<f32> = ids.iter().map(|&id| all.hessians[id as usize]).collect();
        let max_gradient = HEAVY_RATIO * self.gradient / all.scale.gradient;
        let max_hessian = HEAVY_RATIO * self.hessian / all.scale.hessian;
        let is_heavy = |&at: &usize| {
            f64::from(gradients[at].abs()) > max_gradient || f64::from(hessians[at]) > max_hessian
        };
        let heavy: Vec<usize> = (0..ids.len()).filter(is_heavy).collect();
        let mean = |values: &[f32]| {
            heavy.iter().map(|&at| f64::from(values[at])).sum::<f64>() / heavy.len() as f64
        };
        let gradient = mean(&gradients);
        let hessian = mean(&hessians);
        // One factor for both keeps the leaf value that they want.
        let excess = (gradient.abs() / max_gradient).max(hessian / max_hessian).max(1.0);
        for at in heavy {
            gradients[at] = (gradient / excess) as f32;
            hessians[at] = (hessian / excess) as f32;
        }
        PooledRows { gradients, hessians }
    }
}
