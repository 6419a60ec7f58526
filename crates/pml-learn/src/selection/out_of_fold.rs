//! Predictions for rows that their model was not trained on, and their scores.

use crate::evaluation::{Evaluation, best_constant};
use crate::labels::Labels;
use crate::summary::Validation;
use crate::task::{LabeledData, Truth};
use crate::uncertainty::HeldOut;
use pml_model::internal::queries_of;
use pml_model::{OutputKind, Result, Target};
use pml_tensor::Tensor;

/// The validation rows of all folds, one after the other.
pub(crate) struct OutOfFold {
    pub(crate) held_out: HeldOut,
    /// For ranking, each row's query.
    queries: Vec<u32>,
    /// Which rows they are, in words.
    source: String,
    before_refit: bool,
}

impl OutOfFold {
    /// The source of the user's own validation rows.
    pub(crate) const GIVEN: &str = "from the validation table";

    pub(crate) fn new(source: String, before_refit: bool) -> Self {
        Self { held_out: HeldOut::default(), queries: Vec::new(), source, before_refit }
    }

    /// Adds a fold. Either all folds have weights, or none.
    pub(crate) fn push(&mut self, truth: &Truth, predicted: &Tensor) -> Result<()> {
        let HeldOut { rows, targets, weights, predicted: all } = &mut self.held_out;
        match &truth.rows {
            Some(own) => rows.extend(own),
            None => rows.extend(0..truth.target.values().len()),
        }
        targets.extend_from_slice(truth.target.values());
        self.queries.extend(queries_of(&truth.target).map_or(&[][..], |own| own.ids()));
        if let Some(own) = &truth.weights {
            weights.get_or_insert_default().extend_from_slice(own);
        }
        all.append(&mut predicted.to_vec()?);
        Ok(())
    }

    /// Scores the predictions, and the constant that has the least loss on the `training` rows.
    pub(crate) fn score(self, labels: &Labels, training: &LabeledData) -> Result<Validation> {
        let HeldOut { targets, weights, predicted, .. } = self.held_out;
        let truth = match labels.output_kind() {
            OutputKind::Classes(count) => {
                let classes: Vec<u32> = targets.iter().map(|&class| class as u32).collect();
                Target::classes(&classes, count)?
            }
            OutputKind::Ranking => Target::grades(targets, self.queries)?,
            _ => Target::numbers(targets)?,
        };
        let weights = weights.as_deref();
        let constant = best_constant(labels, &training.target, training.data.weights())?;
        Ok(Validation {
            source: self.source,
            before_refit: self.before_refit,
            scores: Evaluation::new(labels, &truth, &predicted, weights)?,
            constant_guess: Evaluation::of_constant(labels, &truth, &constant, weights)?,
        })
    }
}
