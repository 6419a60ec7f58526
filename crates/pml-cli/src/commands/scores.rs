//! An evaluation as named figures.

use crate::text::{Table, number, score};
use pml::Metric::{Accuracy, Auc, AveragePrecision, LogLoss, Mae, R2, Rmse};
use pml::{Evaluation, Pipeline};
use serde_json::{Map, Value};

/// For two classes, the precision, recall and confusion counts.
fn confusion(evaluation: &Evaluation) -> Vec<(&'static str, Value)> {
    let Some(counts) = evaluation.confusion() else { return Vec::new() };
    vec![
        ("precision", counts.precision().into()),
        ("recall", counts.recall().into()),
        ("true_positives", counts.true_positives().into()),
        ("false_positives", counts.false_positives().into()),
        ("false_negatives", counts.false_negatives().into()),
        ("true_negatives", counts.true_negatives().into()),
    ]
}

/// The figures with `rows`. A score of the model that has no meaning on these rows is null.
pub(super) fn to_json(evaluation: &Evaluation, pipeline: &Pipeline) -> Map<String, Value> {
    let of_task = match pipeline.classes() {
        Some(_) => &[LogLoss, Accuracy, Auc, AveragePrecision][..],
        None => &[Rmse, Mae, R2],
    };
    let of_objective = pipeline.objective().map_or(&[][..], |loss| loss.metrics());
    let metrics = of_objective.iter().chain(of_task);
    let scores = metrics.map(|&metric| (metric.name(), evaluation.score(metric).into()));
    let all = scores.chain(confusion(evaluation)).chain([("rows", evaluation.rows().into())]);
    all.map(|(name, value)| (name.into(), value)).collect()
}

/// Adds a line for each figure.
pub(super) fn list(evaluation: &Evaluation, table: &mut Table) {
    for (metric, value) in evaluation.scores() {
        table.pair(metric.name(), score(metric, value));
    }
    for (name, figure) in confusion(evaluation) {
        let shown = match figure.as_f64() {
            Some(share) if figure.is_f64() => number(share),
            Some(_) => figure.to_string(),
            None => "undefined".into(),
        };
        table.pair(name, shown);
    }
}
