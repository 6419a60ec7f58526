//! A summary as `config.json` holds it, so that the public types can change and the format stay.

use super::{Cluster, Summary, Validation};
use crate::{Confusion, Evaluation};
use pml_model::metrics::Metric;
use pml_model::{Result, StateReader, StateWriter};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct SavedSummary {
    rows: usize,
    task_reason: String,
    settings: serde_json::Map<String, serde_json::Value>,
    choices: Vec<String>,
    warnings: Vec<String>,
    validation: Option<SavedValidation>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    clusters: Vec<Cluster>,
}

#[derive(Serialize, Deserialize)]
struct SavedValidation {
    source: String,
    before_refit: bool,
    scores: SavedEvaluation,
    constant_guess: SavedEvaluation,
}

#[derive(Serialize, Deserialize)]
struct SavedEvaluation {
    rows: usize,
    scores: Vec<(Metric, f64)>,
    confusion: Option<SavedConfusion>,
}

#[derive(Serialize, Deserialize)]
struct SavedConfusion {
    true_positives: usize,
    false_positives: usize,
    false_negatives: usize,
    true_negatives: usize,
    /// Precision and recall under weights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    weighted: Option<(Option<f64>, Option<f64>)>,
}

/// Gives both types the method `converted`, which makes the other. The `plain` fields are the same
/// in both, and the others are converted in turn.
macro_rules! convert {
    ($live:ident, $saved:ident, $($fields:tt)*) => {
        convert!(@into $live, $saved, $($fields)*);
        convert!(@into $saved, $live, $($fields)*);
    };
    (@into $from:ident, $to:ident,
     plain: [$($plain:ident)*], nested: [$($nested:ident)*], optional: [$($optional:ident)*]) => {
        impl $from {
            fn converted(self) -> $to {
                $to {
                    $($plain: self.$plain,)*
                    $($nested: self.$nested.converted(),)*
                    $($optional: self.$optional.map(|value| value.converted()),)*
                }
            }
        }
    };
}

convert!(Summary, SavedSummary,
    plain: [rows task_reason settings choices warnings clusters], nested: [], optional: [validation]);
convert!(Validation, SavedValidation,
    plain: [source before_refit], nested: [scores constant_guess], optional: []);
convert!(Evaluation, SavedEvaluation, plain: [rows scores], nested: [], optional: [confusion]);
convert!(Confusion, SavedConfusion,
    plain: [true_positives false_positives false_negatives true_negatives weighted],
    nested: [], optional: []);

pub(crate) fn save(summary: &Summary, state: &mut StateWriter) -> Result<()> {
    state.setting("summary", &summary.clone().converted())
}

pub(crate) fn load(state: &StateReader<'_>) -> Result<Summary> {
    state.setting("summary").map(SavedSummary::converted)
}
