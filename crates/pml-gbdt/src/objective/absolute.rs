//! Absolute error, which predicts the median.

use super::chunk::{Derivatives, GradientChunk, LossChunk};
use super::loss::{LeafRenewal, Loss, single_init_score};
use super::statistics::{Weighted, quantile, weighted_targets};
use crate::labels::Labels;
use crate::settings::{GbdtSettings, RegressionObjective};
use pml_model::Result;

pub(super) struct Absolute;

impl Loss for Absolute {
    fn score_name(&self) -> &'static str {
        "mae"
    }

    fn settings(&self) -> GbdtSettings {
        GbdtSettings::new().with_objective(RegressionObjective::Absolute)
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        single_init_score(self.best_constant(&mut weighted_targets(labels).collect::<Vec<_>>()))
    }

    fn losses(&self, chunk: &mut LossChunk) {
        chunk.fill(
            #[inline(always)]
            |target, score| (target - score).abs(),
        );
    }

    fn gradients(&self, chunk: &mut GradientChunk<'_>) {
        chunk.fill(
            #[inline(always)]
            |target, score| {
                let sign = f64::from(score > target) - f64::from(score < target);
                Derivatives { gradient: sign, hessian: 1.0 }
            },
        );
    }

    fn bounds_gradients(&self) -> bool {
        true
    }

    fn leaf_renewal(&self) -> Option<&dyn LeafRenewal> {
        Some(self)
    }
}

impl LeafRenewal for Absolute {
    fn best_constant(&self, residuals: &mut [Weighted]) -> f64 {
        quantile(residuals, 0.5)
    }
}
