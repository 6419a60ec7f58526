//! An evaluation as named figures.

use crate::text::number;
use pml::Evaluation;
use serde_json::{Map, Value};

/// The scores, and for two classes the precision, recall and confusion counts.
pub(super) fn figures(evaluation: &Evaluation) -> Vec<(&'static str, Value)> {
    let mut figures: Vec<_> =
        evaluation.scores().map(|(metric, score)| (metric.name(), score.into())).collect();
    if let Some(counts) = evaluation.confusion() {
        figures.extend([
            ("precision", counts.precision().into()),
            ("recall", counts.recall().into()),
            ("true_positives", counts.true_positives().into()),
            ("false_positives", counts.false_positives().into()),
            ("false_negatives", counts.false_negatives().into()),
            ("true_negatives", counts.true_negatives().into()),
        ]);
    }
    figures
}

/// The figures with `rows`. A score of the task that has no meaning on these rows is null.
pub(super) fn to_json(evaluation: &Evaluation, is_classifier: bool) -> Map<String, Value> {
    let always: &[&str] = if is_classifier {
        &["log_loss", "accuracy", "auc", "average_precision"]
    } else {
        &["rmse", "mae", "r2"]
    };
    let all = always
        .iter()
        .map(|&name| (name, Value::Null))
        .chain(figures(evaluation))
        .chain([("rows", evaluation.rows().into())]);
    all.map(|(name, value)| (name.into(), value)).collect()
}

pub(super) fn shown(figure: &Value) -> String {
    match figure.as_f64() {
        Some(score) if figure.is_f64() => number(score),
        Some(_) => figure.to_string(),
        None => "undefined".into(),
    }
}
