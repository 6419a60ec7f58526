//! The loss of out-of-fold predictions.

use crate::Estimator;
use crate::models::objective_of;
use crate::selection::run::Run;
use crate::selection::shared_folds::SharedFolds;
use pml_model::Result;
use pml_model::internal::{Weights, log_loss_of};

pub(super) struct Judge<'a> {
    pub(super) run: Run<'a>,
    pub(super) folds: &'a SharedFolds<'a>,
    pub(super) has_given_objective: bool,
}

impl Judge<'_> {
    /// The loss of `predictions`, by the objective of the `example` if the user chose that.
    pub(super) fn loss(
        &self,
        example: &dyn Estimator,
        predictions: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<f64> {
        self.loss_of_values(example, &self.judged_values(predictions), weights)
    }

    /// The one value of each row that its loss depends on: its prediction, or the probability of its
    /// true class. Blending these takes no longer for many classes than for two.
    pub(super) fn judged_values(&self, predictions: &[f64]) -> Vec<f64> {
        let truth = &self.folds.truth.target;
        let Some(classes) = truth.class_count() else { return predictions.into() };
        let rows = predictions.chunks(classes).zip(truth.values());
        rows.map(|(probabilities, &class)| probabilities[class as usize]).collect()
    }

    /// [`loss`](Self::loss), given the [`judged_values`](Self::judged_values).
    pub(super) fn loss_of_values(
        &self,
        example: &dyn Estimator,
        values: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<f64> {
        let truth = &self.folds.truth.target;
        let loss = if truth.class_count().is_some() {
            Some(Weights(weights).mean(values.len(), |row| log_loss_of(values[row])))
        } else {
            let mut labels = self.run.spec.labels.clone();
            labels.objective = objective_of(example).filter(|_| self.has_given_objective);
            labels.loss().score(labels.metrics()[0], truth, values, weights)?
        };
        Ok(loss.filter(|loss| !loss.is_nan()).unwrap_or(f64::INFINITY))
    }
}
