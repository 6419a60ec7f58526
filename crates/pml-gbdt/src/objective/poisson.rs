//! The Poisson deviance, for counts.

use super::chunk::{Derivatives, GradientChunk, LossChunk};
use super::loss::{Loss, check_range, single_init_score, unit_for};
use super::statistics::{log_mean, max_abs};
use crate::labels::Labels;
use crate::math::{exp, ln};
use crate::model::Link;
use crate::scale::GradientScale;
use crate::settings::{GbdtSettings, RegressionObjective};
use pml_model::Result;

/// LightGBM's safeguard for Poisson steps: the hessian is taken this far ahead.
const POISSON_MAX_DELTA_STEP: f64 = 0.7;

pub(super) struct Poisson;

impl Loss for Poisson {
    fn score_name(&self) -> &'static str {
        "deviance"
    }

    fn settings(&self) -> GbdtSettings {
        GbdtSettings::new().with_objective(RegressionObjective::Poisson)
    }

    fn link(&self) -> Link {
        Link::Exp
    }

    fn check_targets(&self, targets: &[f64]) -> Result<()> {
        check_range(targets, 0.0, "the poisson objective needs targets from 0 to 1e100")
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        single_init_score(log_mean(labels))
    }

    fn losses(&self, chunk: &mut LossChunk) {
        chunk.fill(
            #[inline(always)]
            |target, score| 2.0 * (target * (ln(target.max(1e-300)) - score - 1.0) + exp(score)),
        );
    }

    fn gradients(&self, chunk: &mut GradientChunk<'_>) {
        chunk.fill(
            #[inline(always)]
            |target, score| {
                let mean = exp(score);
                Derivatives { gradient: mean - target, hessian: mean * exp(POISSON_MAX_DELTA_STEP) }
            },
        );
    }

    fn bounds_gradients(&self) -> bool {
        false
    }

    fn gradient_scale(&self, targets: &[f64], _scores: &[f64]) -> GradientScale {
        let unit = unit_for(max_abs(targets));
        GradientScale { gradient: unit, hessian: unit }
    }

    fn limit_step(&self, step: f64) -> f64 {
        let best = libm::log1p(exp(POISSON_MAX_DELTA_STEP) * step);
        // `best` is infinite or NaN where all targets are 0.
        if best.abs() < step.abs() { best } else { step }
    }
}
