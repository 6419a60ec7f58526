//! The Huber loss: squared near the target, and absolute beyond.

use super::chunk::{Derivatives, GradientChunk, LossChunk};
use super::loss::{LeafRenewal, Loss, single_init_score, unit_for};
use super::statistics::{Weighted, max_abs, mean, quantile, weighted_targets};
use crate::labels::Labels;
use crate::scale::GradientScale;
use crate::settings::{GbdtSettings, RegressionObjective};
use pml_model::Result;

pub(super) struct Huber {
    /// The error at which it turns from squared to absolute.
    pub(super) delta: f64,
}

impl Loss for Huber {
    fn score_name(&self) -> &'static str {
        "huber_loss"
    }

    fn settings(&self) -> GbdtSettings {
        GbdtSettings::new().with_objective(RegressionObjective::Huber).with_huber_delta(self.delta)
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        single_init_score(self.best_constant(&mut weighted_targets(labels).collect::<Vec<_>>()))
    }

    fn losses(&self, chunk: &mut LossChunk) {
        let delta = self.delta;
        chunk.fill(
            #[inline(always)]
            move |target, score| {
                let error = (target - score).abs();
                error.min(delta) * (error - error.min(delta) / 2.0)
            },
        );
    }

    fn gradients(&self, chunk: &mut GradientChunk<'_>) {
        let delta = self.delta;
        chunk.fill(
            #[inline(always)]
            move |target, score| Derivatives {
                gradient: (score - target).min(delta).max(-delta),
                hessian: 1.0,
            },
        );
    }

    fn bounds_gradients(&self) -> bool {
        true
    }

    fn gradient_scale(&self, targets: &[f64], scores: &[f64]) -> GradientScale {
        let size = max_abs(targets).max(max_abs(scores));
        GradientScale { gradient: unit_for(self.delta.min(size)), hessian: 1.0 }
    }

    fn leaf_renewal(&self) -> Option<&dyn LeafRenewal> {
        Some(self)
    }
}

impl LeafRenewal for Huber {
    /// One step from the median toward the value with the least loss.
    fn best_constant(&self, residuals: &mut [Weighted]) -> f64 {
        let median = quantile(residuals, 0.5);
        let clipped = |row: &Weighted| Weighted {
            value: (row.value - median).clamp(-self.delta, self.delta),
            ..*row
        };
        median + mean(residuals.iter().map(clipped))
    }
}
