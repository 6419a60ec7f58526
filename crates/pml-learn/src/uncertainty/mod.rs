//! How sure a pipeline is: conformal intervals, calibrated probabilities and several quantiles.

mod calibration;
mod conformal;
mod quantiles;
mod scale;

pub(crate) use calibration::Calibration;
pub use calibration::MIN_PROBABILITY;
pub(crate) use conformal::{Interval, Residuals};
pub(crate) use quantiles::Quantiles;
pub(crate) use scale::ScaleFeatures;

use pml_model::internal::Weights;

/// Predictions for rows that their model was not trained on.
#[derive(Default)]
pub(crate) struct HeldOut {
    /// Each one's place in its table.
    pub(crate) rows: Vec<usize>,
    pub(crate) targets: Vec<f64>,
    pub(crate) weights: Option<Vec<f64>>,
    /// Row-major, in the estimator's order of classes.
    pub(crate) predicted: Vec<f64>,
}

impl HeldOut {
    fn weight(&self, at: usize) -> f64 {
        Weights(self.weights.as_deref()).of(at)
    }

    fn residual(&self, at: usize) -> f64 {
        self.targets[at] - self.predicted[at]
    }

    /// The places of those that count.
    fn weighted(&self) -> impl Iterator<Item = usize> {
        (0..self.targets.len()).filter(|&at| self.weight(at) > 0.0)
    }
}
