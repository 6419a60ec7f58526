//! `pml eval`.

use super::labeled_input::LabeledInput;
use crate::console::{print, warn};
use crate::table::Table;
use pml::internal::describe::{confusion_figures, scores_json};
use pml::internal::text::{number, objective, score};
use pml::{Evaluation, Pipeline, Result};
use serde_json::Value;
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Eval {
    /// Also measure how much the loss rises when each column is shuffled
    #[arg(long)]
    importance: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: LabeledInput,
}

impl Eval {
    pub(crate) fn run(&self) -> Result<()> {
        let pipeline = Pipeline::load(&self.input.model)?;
        let (data, target) = self.input.read(&pipeline)?;
        let start = Instant::now();
        let predictions = pipeline.predict(&data)?;
        let seconds = start.elapsed().as_secs_f64();
        warn(predictions.tolerated());
        let evaluation = predictions.evaluate(&data, &target)?;
        let warning = pipeline.baseline_warning(&evaluation, &pipeline.constant_guess(&data)?);
        warn(&warning);
        let rises =
            if self.importance { pipeline.permutation_importance(&data, 0)? } else { Vec::new() };
        let mut rises: Vec<_> = pipeline
            .schema()
            .iter()
            .zip(rises)
            .filter(|(field, _)| field.feature_count() > 0)
            .collect();
        rises.sort_by(|a, b| b.1.total_cmp(&a.1));

        if self.json {
            let mut object = scores_json(&evaluation, Some(&pipeline));
            object.insert("warnings".into(), Value::from_iter(warning));
            object.insert("predict_seconds".into(), seconds.into());
            object.extend(
                pipeline.positive().map(|label| ("positive".into(), serde_json::json!(label))),
            );
            let importance =
                || Value::from_iter(rises.iter().map(|(field, rise)| (field.name(), *rise)));
            object.extend(self.importance.then(|| ("importance".into(), importance())));
            return print(Value::from(object));
        }
        let mut table = Table::default();
        table.pair("rows", evaluation.rows());
        if let Some(label) = pipeline.positive() {
            table.pair("positive", label);
        }
        if let Some(name) = objective(pipeline.objective()) {
            table.pair("objective", name);
        }
        list_scores(&evaluation, &mut table);
        if self.importance {
            table.row([""]);
            table.pair("column", "rise in loss when shuffled");
            rises.iter().for_each(|(field, rise)| table.pair(field.name(), number(*rise)));
        }
        print(table)
    }
}

fn list_scores(evaluation: &Evaluation, table: &mut Table) {
    for (metric, value) in evaluation.scores() {
        table.pair(metric.name(), score(metric, value));
    }
    for (name, figure) in confusion_figures(evaluation) {
        let shown = match figure.as_f64() {
            Some(share) if figure.is_f64() => number(share),
            Some(_) => figure.to_string(),
            None => "undefined".into(),
        };
        table.pair(name, shown);
    }
}
