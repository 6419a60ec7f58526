//! The pinball loss, which predicts a quantile.

use super::chunk::{Derivatives, GradientChunk, LossChunk};
use super::loss::{LeafRenewal, Loss, single_init_score};
use super::statistics::{Weighted, quantile, weighted_targets};
use crate::labels::Labels;
use crate::settings::{GbdtSettings, RegressionObjective};
use pml_model::Result;

pub(super) struct Quantile {
    /// The share of the targets that the prediction is to exceed.
    pub(super) share: f64,
}

impl Loss for Quantile {
    fn score_name(&self) -> &'static str {
        "pinball_loss"
    }

    fn settings(&self) -> GbdtSettings {
        GbdtSettings::new().with_objective(RegressionObjective::Quantile).with_quantile(self.share)
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        single_init_score(self.best_constant(&mut weighted_targets(labels).collect::<Vec<_>>()))
    }

    fn losses(&self, chunk: &mut LossChunk) {
        let share = self.share;
        chunk.fill(
            #[inline(always)]
            move |target, score| (target - score) * (share - f64::from(target <= score)),
        );
    }

    fn gradients(&self, chunk: &mut GradientChunk<'_>) {
        let share = self.share;
        chunk.fill(
            #[inline(always)]
            move |target, score| Derivatives {
                gradient: f64::from(score >= target) - share,
                hessian: 1.0,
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

impl LeafRenewal for Quantile {
    fn best_constant(&self, residuals: &mut [Weighted]) -> f64 {
        quantile(residuals, self.share)
    }
}
