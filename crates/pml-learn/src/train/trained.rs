//! What training an estimator gives, and scoring it on the rows that were held out.

use super::problem::{Prepared, Problem, Rows};
use super::{Summary, Validation, leaks};
use crate::pipeline::best_constant;
use crate::{Estimator, Evaluation};
use pml_frame::Preprocessor;
use pml_model::{Result, Target};

pub(super) struct Trained {
    pub(super) preprocessor: Preprocessor,
    pub(super) estimator: Box<dyn Estimator>,
    pub(super) summary: Summary,
    pub(super) held_out: Option<HeldOut>,
}

/// Predictions for rows that their model was not trained on.
pub(super) struct HeldOut {
    pub(super) rows: Vec<Rows>,
    pub(super) predicted: Vec<f64>,
    pub(super) source: String,
    pub(super) before_refit: bool,
}

impl HeldOut {
    pub(super) const GIVEN: &str = "from the validation table";

    pub(super) fn given(rows: &Rows, predicted: Vec<f64>) -> Self {
        Self {
            rows: vec![rows.clone()],
            predicted,
            source: Self::GIVEN.into(),
            before_refit: false,
        }
    }
}

impl Prepared {
    /// What the transformers and the data have to say. `rows` are the training rows.
    pub(super) fn summary(&self, problem: &Problem, rows: &Rows) -> Summary {
        let mut warnings: Vec<String> =
            self.fitted.warnings().iter().map(ToString::to_string).collect();
        warnings.extend(leaks::warnings(problem, rows, self));
        Summary {
            choices: self.fitted.notes().iter().map(ToString::to_string).collect(),
            warnings,
            ..Summary::default()
        }
    }
}

pub(super) fn score(
    problem: &Problem,
    training: &Rows,
    estimator: &dyn Estimator,
    held_out: HeldOut,
) -> Result<Validation> {
    let HeldOut { rows, predicted, source, before_refit } = held_out;
    let truth = rows.iter().flat_map(|part| part.target.values()).copied();
    let truth = match training.target.class_count() {
        Some(count) => {
            Target::classes(&truth.map(|class| class as u32).collect::<Vec<_>>(), count)?
        }
        None => Target::numbers(truth.collect())?,
    };
    let weights = rows
        .iter()
        .map(|part| part.data.weights())
        .collect::<Option<Vec<_>>>()
        .map(|parts| parts.concat());
    let labels = problem.labels.clone().predicted_by(estimator);
    let weights = weights.as_deref();
    let constant = best_constant(&labels, &training.target, training.data.weights())?;
    Ok(Validation {
        source,
        before_refit,
        scores: Evaluation::new(&labels, &truth, &predicted, weights)?,
        constant_guess: Evaluation::of_constant(&labels, &truth, &constant, weights)?,
    })
}
