//! Squared error, which predicts the mean.

use super::chunk::{Derivatives, GradientChunk, LossChunk};
use super::loss::{Loss, single_init_score, unit_for};
use super::statistics::{Weighted, inlier_range, max_abs, mean, weighted_targets};
use crate::labels::Labels;
use crate::scale::GradientScale;
use crate::settings::{GbdtSettings, RegressionObjective};
use pml_model::Result;

pub(super) struct Squared;

impl Loss for Squared {
    fn score_name(&self) -> &'static str {
        "rmse"
    }

    fn settings(&self) -> GbdtSettings {
        GbdtSettings::new().with_objective(RegressionObjective::Squared)
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        // A mean that outliers have dragged away would take many rounds to undo, so it is
        // winsorized.
        let (low, high) = inlier_range(labels.targets()).unwrap_or((f64::MIN, f64::MAX));
        let winsorized = |row: Weighted| Weighted { value: row.value.clamp(low, high), ..row };
        single_init_score(mean(weighted_targets(labels).map(winsorized)))
    }

    fn losses(&self, chunk: &mut LossChunk) {
        chunk.fill(
            #[inline(always)]
            |target, score| (target - score) * (target - score),
        );
    }

    fn score_of_mean(&self, mean_loss: f64) -> f64 {
        mean_loss.sqrt()
    }

    fn gradients(&self, chunk: &mut GradientChunk<'_>) {
        chunk.fill(
            #[inline(always)]
            |target, score| Derivatives { gradient: score - target, hessian: 1.0 },
        );
    }

    fn bounds_gradients(&self) -> bool {
        false
    }

    fn gradient_scale(&self, targets: &[f64], scores: &[f64]) -> GradientScale {
        GradientScale { gradient: unit_for(max_abs(targets).max(max_abs(scores))), hessian: 1.0 }
    }
}

/// Checks that squared error can take these `targets`.
///
/// # Errors
/// If one is beyond ±1e100. The error names its row.
pub fn check_squared_targets(targets: &[f64]) -> Result<()> {
    Squared.check_targets(targets)
}
