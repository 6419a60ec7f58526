//! What the scikit-learn classes of XGBoost 1.x save beside the booster.

use super::document;
use super::levels::Levels;
use pml_model::{OutputKind, Result};
use serde_json::Value;

/// The estimator's attributes. From XGBoost 2.0 on, none of these is saved.
pub(super) struct Estimator(Value);

impl Estimator {
    pub(super) fn of(learner: &Value) -> Result<Self> {
        let json = learner["attributes"]["scikit_learn"].as_str().unwrap_or("{}");
        let attributes = document::parse(json.as_bytes());
        Ok(Self(attributes.map_err(|error| error.context("in the attribute scikit_learn"))?))
    }

    /// The value that stands for a missing one. One that is not finite is saved as a word.
    pub(super) fn missing(&self) -> Option<f64> {
        let missing = &self.0["missing"];
        missing.as_f64().or_else(|| missing.as_str()?.parse().ok())
    }

    /// The labels of a classifier, unless they are 0, 1 and so on.
    pub(super) fn classes(&self, kind: OutputKind) -> Result<Option<Levels>> {
        let Some(labels) = self.0["classes_"].as_array() else { return Ok(None) };
        if kind != OutputKind::Classes(labels.len()) {
            return Ok(None);
        }
        Ok(Some(Levels::from_json(labels)?).filter(|labels| !labels.are_codes()))
    }

    pub(super) fn num_parallel_tree(&self) -> Option<usize> {
        usize::try_from(self.0["num_parallel_tree"].as_u64()?).ok()
    }
}
