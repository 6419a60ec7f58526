//! Quantizing a node again, at a scale of its own, where the tree's scale may hide its best split.

use super::grower::TreeGrower;
use super::node::Node;
use super::quantize::Gradients;
use crate::scale::GradientScale;
use pml_model::Result;

/// A gain is trusted from this many times what rounding alone would give.
const NOISE_MARGIN: f64 = 100.0;

impl TreeGrower<'_> {
    /// If the node's gradients are so small beside the tree's largest that rounding may hide its
    /// best split, the most that such a split could gain.
    pub(super) fn quantization_gain_bound(&self, node: &Node<'_>) -> Option<f64> {
        if node.is_requantized || !self.may_split(node) {
            return None;
        }
        let noise = self.noise_gain(node);
        let four_steps_a_row = 4.0 * f64::from(node.sums.rows) * node.scale.hessian;
        let hessians_are_coarse = self.stats(node).hessian_l2() < four_steps_a_row;
        (node.gain < noise || hessians_are_coarse).then_some(node.gain.max(noise))
    }

    /// Rounds the node's rows again at a scale of their own. If that shows no split either, it
    /// pools their heavy rows.
    pub(super) fn requantize(&self, node: &mut Node<'_>) -> Result<()> {
        node.is_requantized = true;
        self.quantize_if_finer(node, self.gradients)?;
        if let Some(typical) = self.typical_row
            && node.gain < self.noise_gain(node)
        {
            let pooled = typical.pool_heavy_rows(self.gradients, node.rows.list.ids)?;
            self.quantize_if_finer(node, pooled)?;
        }
        Ok(())
    }

    /// The gain below which a split of the node may be the work of rounding.
    fn noise_gain(&self, node: &Node<'_>) -> f64 {
        // Rounding adds at most a quarter of a squared step to each row's variance.
        let GradientScale { gradient, hessian } = node.scale;
        match self.typical_row {
            // Typical rows have lost their hessians, so a side may have as little as one step.
            Some(typical) if hessian > typical.hessian => {
                let value = typical.gradient / typical.hessian;
                NOISE_MARGIN * (gradient * gradient / hessian + hessian * value * value)
            }
            _ => {
                let rows = f64::from(node.sums.rows);
                NOISE_MARGIN * rows * gradient * gradient / self.stats(node).hessian_l2()
            }
        }
    }

    /// Rounds `gradients` for the node and searches it again, if their scale is much finer than its
    /// own.
    fn quantize_if_finer(&self, node: &mut Node<'_>, gradients: Gradients<'_>) -> Result<()> {
        let magnitudes = gradients.magnitudes(self.level, node.rows.list.ids)?;
        let scale = gradients.scale_for(magnitudes, node.row_count());
        if 4.0 * scale.gradient < node.scale.gradient || 4.0 * scale.hessian < node.scale.hessian {
            let rows = &mut node.rows.list;
            let seed = node.key as u32;
            node.sums = gradients.quantize(self.level, scale, seed, rows.ids, rows.grad_hess)?;
            node.scale = scale;
            self.release_histograms(node);
            self.find_best_split(node)?;
        }
        Ok(())
    }
}
