//! What training chose and found.

mod clusters;
pub(crate) mod saved;

pub use clusters::{Cluster, ClusterColumn};

use crate::Evaluation;

/// The record of a training run. It is saved with the pipeline.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub(crate) rows: usize,
    pub(crate) task_reason: String,
    pub(crate) settings: serde_json::Map<String, serde_json::Value>,
    pub(crate) choices: Vec<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) validation: Option<Validation>,
    pub(crate) clusters: Vec<Cluster>,
}

/// Scores on rows that the scored model was not trained on.
#[derive(Clone, Debug)]
pub struct Validation {
    pub(crate) source: String,
    pub(crate) before_refit: bool,
    pub(crate) scores: Evaluation,
    pub(crate) constant_guess: Evaluation,
}

impl Summary {
    #[cfg(feature = "gbdt")]
    pub(crate) fn imported(source: &str, warnings: &[String]) -> Self {
        Self {
            task_reason: format!("imported from {source}"),
            warnings: warnings.into(),
            ..Self::default()
        }
    }

    /// The number of training rows; 0 for an imported model.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Why it has its task.
    pub fn task_reason(&self) -> &str {
        &self.task_reason
    }

    /// Every setting that had a value, given or chosen, as a JSON object.
    pub fn settings_json(&self) -> String {
        serde_json::Value::from(self.settings.clone()).to_string()
    }

    /// What was decided without being asked for, in words for a person.
    pub fn choices(&self) -> &[String] {
        &self.choices
    }

    /// What a user should check. Show these.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What sets each cluster apart. Empty for other tasks.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// The validation scores, if any rows were held out or given.
    pub fn validation(&self) -> Option<&Validation> {
        self.validation.as_ref()
    }
}

impl Validation {
    /// Which rows were scored, in words for a person.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether the pipeline was trained again on all rows afterwards, so that the scores are those
    /// of its forerunners.
    pub fn is_before_refit(&self) -> bool {
        self.before_refit
    }

    /// The model's scores. The same rows chose when to stop, so they flatter it a little.
    pub fn scores(&self) -> &Evaluation {
        &self.scores
    }

    /// The scores of the constant that has the least loss on the training rows.
    pub fn constant_guess(&self) -> &Evaluation {
        &self.constant_guess
    }
}
