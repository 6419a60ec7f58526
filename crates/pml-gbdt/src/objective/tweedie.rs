//! The Tweedie deviance, for amounts that are often zero.

use super::chunk::{Derivatives, GradientChunk, LossChunk};
use super::loss::{Loss, check_range, single_init_score, unit_for};
use super::statistics::{log_mean, max_abs};
use crate::labels::Labels;
use crate::math::{exp, ln};
use crate::model::Link;
use crate::scale::GradientScale;
use crate::settings::{GbdtSettings, RegressionObjective};
use pml_model::Result;

pub(super) struct Tweedie {
    /// The variance power, between 1 (Poisson) and 2 (gamma).
    pub(super) power: f64,
}

impl Loss for Tweedie {
    fn score_name(&self) -> &'static str {
        "deviance"
    }

    fn settings(&self) -> GbdtSettings {
        GbdtSettings::new()
            .with_objective(RegressionObjective::Tweedie)
            .with_tweedie_power(self.power)
    }

    fn link(&self) -> Link {
        Link::Exp
    }

    fn check_targets(&self, targets: &[f64]) -> Result<()> {
        check_range(targets, 0.0, "the tweedie objective needs targets from 0 to 1e100")
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        single_init_score(log_mean(labels))
    }

    fn losses(&self, chunk: &mut LossChunk) {
        let one_less_power = 1.0 - self.power;
        let two_less_power = 2.0 - self.power;
        chunk.fill(
            #[inline(always)]
            move |target, score| {
                let own = target * exp(one_less_power * ln(target.max(1e-300)))
                    / (one_less_power * two_less_power);
                2.0 * (own - target * exp(one_less_power * score) / one_less_power
                    + exp(two_less_power * score) / two_less_power)
            },
        );
    }

    fn gradients(&self, chunk: &mut GradientChunk<'_>) {
        let one_less_power = 1.0 - self.power;
        let two_less_power = 2.0 - self.power;
        chunk.fill(
            #[inline(always)]
            move |target, score| {
                let low = target * exp(one_less_power * score);
                let high = exp(two_less_power * score);
                Derivatives {
                    gradient: high - low,
                    hessian: two_less_power * high - one_less_power * low,
                }
            },
        );
    }

    fn bounds_gradients(&self) -> bool {
        false
    }

    fn gradient_scale(&self, targets: &[f64], _scores: &[f64]) -> GradientScale {
        let unit = unit_for(libm::pow(max_abs(targets), 2.0 - self.power));
        GradientScale { gradient: unit, hessian: unit }
    }

    fn limit_step(&self, step: f64) -> f64 {
        let best = libm::log1p((2.0 - self.power) * step) - libm::log1p((1.0 - self.power) * step);
        // `best` is infinite or NaN where all targets are 0.
        if best.abs() < step.abs() { best } else { step }
    }
}
