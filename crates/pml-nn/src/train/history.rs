//! The record of a run.

use pml_model::Stateful;
use pml_model::metrics::Metric;

/// What each finished epoch measured.
#[derive(Clone, Debug, Default, PartialEq, Stateful)]
#[stateful(kind = "nn.history", check = Self::check)]
pub struct History {
    #[stateful(values)]
    pub(super) training_loss: Vec<f64>,
    #[stateful(values)]
    pub(super) validation_loss: Vec<f64>,
    #[stateful(values)]
    pub(super) learning_rates: Vec<f64>,
    pub(super) metrics: Vec<Metric>,
    /// For each epoch, the score of each metric.
    #[stateful(values)]
    pub(super) scores: Vec<f64>,
}

impl History {
    fn check(&self) -> Result<(), &'static str> {
        let fits = self.learning_rates.len() == self.epochs()
            && [0, self.epochs()].contains(&self.validation_loss.len())
            && self.scores.len() == self.epochs() * self.metrics.len();
        if fits { Ok(()) } else { Err("its series differ in length") }
    }

    /// The number of finished epochs.
    pub fn epochs(&self) -> usize {
        self.training_loss.len()
    }

    /// Each epoch's mean loss over its batches, as they were trained on.
    pub fn training_loss(&self) -> &[f64] {
        &self.training_loss
    }

    /// The loss on the validation rows after each epoch; empty without such rows.
    pub fn validation_loss(&self) -> &[f64] {
        &self.validation_loss
    }

    /// The learning rate of each epoch's last batch.
    pub fn learning_rates(&self) -> &[f64] {
        &self.learning_rates
    }

    /// The validation score after each epoch, if the trainer was given `metric`.
    pub fn scores(&self, metric: Metric) -> Option<Vec<f64>> {
        let index = self.metrics.iter().position(|&known| known == metric)?;
        Some(self.scores.iter().skip(index).step_by(self.metrics.len()).copied().collect())
    }

    /// The first epoch with the best validation score, counted from 1; `None` without validation.
    pub fn best_epoch(&self) -> Option<usize> {
        let stale = self.epochs_since_best().pop().filter(|_| !self.validation_loss.is_empty())?;
        Some(self.epochs() - stale)
    }

    /// The score that the run goes by: the first metric, else the validation or the training loss.
    pub(super) fn watched(&self, epoch: usize) -> f64 {
        match self.metrics.len() {
            0 => *self.validation_loss.get(epoch).unwrap_or(&self.training_loss[epoch]),
            count => self.scores[epoch * count],
        }
    }

    /// For each epoch, how many lie between the best so far and it.
    pub(super) fn epochs_since_best(&self) -> Vec<usize> {
        let sign = if self.metrics.first().is_some_and(|metric| metric.higher_is_better()) {
            -1.0
        } else {
            1.0
        };
        let mut best = 0;
        let epochs_since_best = (0..self.epochs()).map(|epoch| {
            if sign * self.watched(epoch) < sign * self.watched(best) {
                best = epoch;
            }
            epoch - best
        });
        epochs_since_best.collect()
    }
}
