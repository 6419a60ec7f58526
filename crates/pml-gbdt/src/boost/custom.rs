//! A user's own loss.

use crate::Link;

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

    /// The raw score that every row starts from.
    fn start(&self, _targets: &[f64]) -> f64 {
        0.0
    }

    /// How a regressor turns a raw score into a prediction. Classifiers use [`Link::Logistic`].
    fn link(&self) -> Link {
        Link::Identity
    }
}
