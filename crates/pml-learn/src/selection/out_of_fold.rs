//! Predictions for rows that their model was not trained on, and their scores.

use crate::evaluation::{Evaluation, best_constant};
use crate::labels::Labels;
use crate::summary::Validation;
use crate::task::{LabeledData, Truth};
use pml_model::{OutputKind, Result, Target};
use pml_tensor::Tensor;

/// The validation rows of all folds, one after the other.
pub(crate) struct OutOfFold {
    targets: Vec<f64>,
    weights: Option<Vec<f64>>,
    predicted: Vec<f64>,
    /// Which rows they are, in words.
    source: String,
    before_refit: bool,
}

impl OutOfFold {
    /// The source of the user's own validation rows.
    pub(crate) const GIVEN: &str = "from the validation table";

    pub(crate) fn new(source: String, before_refit: bool) -> Self {
        Self { targets: Vec::new(), weights: None, predicted: Vec::new(), source, before_refit }
    }

    /// Adds a fold. Either all folds have weights, or none.
    pub(crate) fn push(&mut self, truth: &Truth, predicted: &Tensor) -> Result<()> {
        self.targets.extend_from_slice(truth.target.values());
        if let Some(weights) = &truth.weights {
            self.weights.get_or_insert_default().extend_from_slice(weights);
        }
        self.predicted.append(&mut predicted.to_vec()?);
        Ok(())
    }

    /// Scores the predictions, and the constant that has the least loss on the `training` rows.
    pub(crate) fn score(self, labels: &Labels, training: &LabeledData) -> Result<Validation> {
        let truth = match labels.output_kind() {
            OutputKind::Classes(count) => {
                let classes: Vec<u32> = self.targets.iter().map(|&class| class as u32).collect();
                Target::classes(&classes, count)?
            }
            _ => Target::numbers(self.targets)?,
        };
        let weights = self.weights.as_deref();
        let constant = best_constant(labels, &training.target, training.data.weights())?;
        Ok(Validation {
            source: self.source,
            before_refit: self.before_refit,
            scores: Evaluation::new(labels, &truth, &self.predicted, weights)?,
            constant_guess: Evaluation::of_constant(labels, &truth, &constant, weights)?,
        })
    }
}
