//! A user's own loss.

use super::chunk::{Derivatives, GradientChunk, LossChunk};
use super::loss::{Loss, single_init_score};
use super::statistics::log_priors;
use crate::labels::Labels;
use crate::model::Link;
use pml_model::{OutputKind, Result};
use std::sync::Arc;

/// A loss of your own, for regression or for two classes (whose targets are 0 and 1).
///
/// Only training calls it, so a saved model loads without it.
pub trait Objective: Send + Sync {
    /// The loss of one row with this raw `score`. Early stopping watches its mean.
    fn loss(&self, target: f64, score: f64) -> f64;

    /// The first derivative of the loss by the score.
    fn gradient(&self, target: f64, score: f64) -> f64;

    /// The second derivative, or a stand-in for it. It must not be negative.
    fn hessian(&self, target: f64, score: f64) -> f64;

    /// Replaces each of `targets` by its [`loss`](Self::loss). Override it if many rows at once are quicker.
    fn losses(&self, targets: &mut [f64], scores: &[f64]) {
        for (target, &score) in targets.iter_mut().zip(scores) {
            *target = self.loss(*target, score);
        }
    }

    /// Likewise, each row's [`gradient`](Self::gradient) and [`hessian`](Self::hessian).
    fn derivatives(&self, targets: &[f64], scores: &[f64]) -> Vec<(f64, f64)> {
        let both = |(&target, &score)| (self.gradient(target, score), self.hessian(target, score));
        targets.iter().zip(scores).map(both).collect()
    }

    /// The raw score that every row starts from.
    fn start(&self, _targets: &[f64]) -> f64 {
        0.0
    }

    /// How a regressor turns a raw score into a prediction. Classifiers use [`Link::Logistic`].
    fn link(&self) -> Link {
        Link::Identity
    }
}

/// An [`Objective`] as a loss.
pub(super) struct Custom {
    pub(super) objective: Arc<dyn Objective>,
    pub(super) output_kind: OutputKind,
}

impl Loss for Custom {
    fn score_name(&self) -> &'static str {
        "loss"
    }

    fn link(&self) -> Link {
        match self.output_kind {
            OutputKind::Classes(_) => Link::Logistic,
            _ => self.objective.link(),
        }
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        if let OutputKind::Classes(_) = self.output_kind {
            // Only for its check that both classes occur.
            log_priors(labels)?;
        }
        single_init_score(self.objective.start(labels.targets()))
    }

    fn losses(&self, chunk: &mut LossChunk) {
        self.objective.losses(&mut chunk.values, &chunk.scores[0]);
    }

    fn gradients(&self, chunk: &mut GradientChunk<'_>) {
        let rows = self.objective.derivatives(chunk.targets, chunk.scores[0]);
        let checked = |(gradient, hessian): (f64, f64)| Derivatives {
            gradient,
            hessian: if hessian < 0.0 { f64::NAN } else { hessian },
        };
        chunk.store(rows.into_iter().map(checked));
    }

    fn bounds_gradients(&self) -> bool {
        false
    }

    fn divergence_message(&self) -> &'static str {
        "your Objective gave a negative hessian, or a value that is not finite"
    }
}
