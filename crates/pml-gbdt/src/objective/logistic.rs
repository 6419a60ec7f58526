//! The log loss of two classes, whose one raw score is the log odds.

use super::chunk::{GradientChunk, LossChunk};
use super::loss::Loss;
use super::statistics::log_priors;
use crate::labels::Labels;
use crate::math::{exp, ln, rough_exp};
use crate::model::Link;
use fearless_simd::dispatch;
use pml_model::Result;

pub(super) struct Logistic;

impl Loss for Logistic {
    fn score_name(&self) -> &'static str {
        "log_loss"
    }

    fn link(&self) -> Link {
        Link::Logistic
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        let logs = log_priors(labels)?;
        Ok(vec![logs[1] - logs[0]])
    }

    fn losses(&self, chunk: &mut LossChunk) {
        chunk.fill(
            #[inline(always)]
            |target, score| ln(1.0 + exp(if target > 0.0 { -score } else { score })),
        );
    }

    fn gradients(&self, chunk: &mut GradientChunk<'_>) {
        dispatch!(chunk.level, _ => fill_gradients(chunk));
    }

    fn bounds_gradients(&self) -> bool {
        true
    }
}

/// In `f32`, which is as much as quantizing keeps.
#[inline(always)]
fn fill_gradients(chunk: &mut GradientChunk<'_>) {
    let inputs = chunk.targets.iter().zip(chunk.scores[0]);
    let outputs = chunk.gradients[0].iter_mut().zip(chunk.hessians[0].iter_mut());
    for ((&target, &score), (gradient, hessian)) in inputs.zip(outputs) {
        let odds_against = rough_exp(-score as f32);
        let probability = 1.0 / (1.0 + odds_against);
        // Not `1 - probability`, which would round a confident row's gradient to zero.
        let complement = odds_against * probability;
        *gradient = if target as f32 > 0.0 { -complement } else { probability };
        *hessian = probability * complement;
    }
}
