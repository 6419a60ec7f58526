//! The gamma deviance, for positive amounts.

use super::chunk::{Derivatives, GradientChunk, LossChunk};
use super::loss::{Loss, check_range, single_init_score};
use super::statistics::log_mean;
use crate::labels::Labels;
use crate::math::{exp, ln};
use crate::model::Link;
use crate::settings::{GbdtSettings, RegressionObjective};
use pml_model::Result;

pub(super) struct Gamma;

impl Loss for Gamma {
    fn score_name(&self) -> &'static str {
        "deviance"
    }

    fn settings(&self) -> GbdtSettings {
        GbdtSettings::new().with_objective(RegressionObjective::Gamma)
    }

    fn link(&self) -> Link {
        Link::Exp
    }

    fn check_targets(&self, targets: &[f64]) -> Result<()> {
        check_range(
            targets,
            f64::MIN_POSITIVE,
            "the gamma objective needs targets above 0, up to 1e100",
        )
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        single_init_score(log_mean(labels))
    }

    fn losses(&self, chunk: &mut LossChunk) {
        chunk.fill(
            #[inline(always)]
            |target, score| 2.0 * (score - ln(target) + target * exp(-score) - 1.0),
        );
    }

    /// The true hessian is the ratio, which vanishes for a small target and lets steps grow without
    /// bound. Its mean with the expected one, 1, never steps past the minimum.
    fn gradients(&self, chunk: &mut GradientChunk<'_>) {
        chunk.fill(
            #[inline(always)]
            |target, score| {
                let ratio = target * exp(-score);
                Derivatives { gradient: 1.0 - ratio, hessian: 0.5 * (1.0 + ratio) }
            },
        );
    }

    fn bounds_gradients(&self) -> bool {
        false
    }
}
