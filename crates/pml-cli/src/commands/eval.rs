//! `pml eval`.

use super::scores;
use super::truth::Truth;
use crate::console::{print, warn};
use crate::text::{Table, number, objective};
use pml::Result;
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
    truth: Truth,
}

impl Eval {
    pub(crate) fn run(&self) -> Result<()> {
        let (pipeline, data, target) = self.truth.load()?;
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
            let mut object = scores::to_json(&evaluation, &pipeline);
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
        pipeline.positive().into_iter().for_each(|label| table.pair("positive", label));
        objective(pipeline.objective()).into_iter().for_each(|name| table.pair("objective", name));
        scores::list(&evaluation, &mut table);
        if self.importance {
            table.row([""]);
            table.pair("column", "rise in loss when shuffled");
            rises.iter().for_each(|(field, rise)| table.pair(field.name(), number(*rise)));
        }
        print(table)
    }
}
