//! `pml eval`.

use super::decision::Decision;
use super::labeled_input::LabeledInput;
use crate::console::{print, warn};
use crate::table::Table;
use pml::internal::describe::confusion_figures;
use pml::internal::text::{figure, number, objective, some_of};
use pml::internal::{labeled_read_options, rises_in_loss};
use pml::model::internal::json::Given;
use pml::{Costs, EvalOptions, EvalReport, Figure, Pipeline, ReadOptions, Result, Segment};
use serde_json::Value;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Eval {
    /// The model folder
    model: PathBuf,
    /// The rows to score, with their target
    #[arg(required = true)]
    data: Vec<PathBuf>,
    #[command(flatten)]
    decision: Decision,
    /// Find the cheapest threshold, given what a false positive and a false negative cost
    #[arg(long, value_name = "fp=1,fn=5")]
    cost: Option<String>,
    /// Also score the rows that share each value of this column
    #[arg(long, value_name = "COL")]
    by: Option<String>,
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
        let pipeline = self.decision.apply(self.input.apply(Pipeline::load(&self.model)?)?)?;
        let target = self.input.target(&pipeline)?;
        let costs: Option<Costs> = self.cost.as_deref().map(str::parse).transpose()?;
        let options = EvalOptions::new()
            .given(target, EvalOptions::with_target)
            .with_drop_missing_target(self.input.drop_missing_target)
            .given(self.input.weight.as_ref(), EvalOptions::with_weight)
            .given(costs, EvalOptions::with_costs)
            .given(self.by.as_ref(), EvalOptions::with_by);
        let reading = self.input.reading.options()?;
        let (report, rises) = if self.importance {
            // Shuffling a column needs all of it.
            let reading = reading.given(self.by.as_ref().map(|by| [by]), ReadOptions::with_columns);
            let reading =
                labeled_read_options(&pipeline, &reading, target, self.input.weight.as_deref());
            let data = self.input.read(&self.data, &reading, target)?;
            (pipeline.evaluate_with(&data, &options)?, Some(rises_in_loss(&pipeline, &data)?))
        } else {
            (pipeline.evaluate_files(&self.data, &reading, &options)?, None)
        };
        warn(report.warnings());

        if self.json {
            let mut object: Value = report.to_json().parse().unwrap_or_default();
            if let Some(rises) = rises {
                object["importance"] = Value::from_iter(rises);
            }
            return print(object);
        }
        let mut tables = Vec::new();
        let has_several = !report.targets().is_empty();
        for own in if has_several { report.targets() } else { std::slice::from_ref(&report) } {
            tables.push(scores(own, has_several));
            tables.extend(self.by.as_ref().map(|column| segments(column, own)));
        }
        if let Some(rises) = rises {
            let mut table = Table::default();
            table.pair("column", "rise in loss when shuffled");
            rises.into_iter().for_each(|(name, rise)| table.pair(name, number(rise)));
            tables.push(table);
        }
        print(tables.iter().map(Table::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

fn scores(report: &EvalReport, names_target: bool) -> Table {
    let pipeline = report.pipeline();
    let mut table = Table::default();
    if let Some(target) = pipeline.target().filter(|_| names_target) {
        table.pair("target", target);
    }
    table.pair("rows", report.scores().rows());
    if let Some(label) = pipeline.positive() {
        table.pair("positive", label);
    }
    if !pipeline.quantiles().is_empty() {
        table.pair("quantiles", some_of(pipeline.quantiles()));
    } else if let Some(name) = objective(pipeline.objective()) {
        table.pair("objective", name);
    }
    for &Figure { name, value, interval, .. } in report.figures() {
        let interval = interval.map(|(low, high)| {
            format!("95% interval {} to {}", figure(name, low), figure(name, high))
        });
        table.row([name.into(), figure(name, value)].into_iter().chain(interval));
    }
    for (name, value) in confusion_figures(report.scores()) {
        if report.figure(name).is_none() {
            table.pair(name, value.as_u64().map_or("undefined".into(), |count| count.to_string()));
        }
    }
    table
}

fn segments(column: &str, report: &EvalReport) -> Table {
    let names = || report.figures().iter().map(|figure| figure.name);
    let mut table = Table::default();
    table.row([column, "rows"].into_iter().chain(names().map(|name| -> &str { name })));
    for Segment { name, rows, figures, .. } in report.segments() {
        let cell = |name| {
            figures
                .iter()
                .find(|own| own.name == name)
                .map_or("-".into(), |own| figure(name, own.value))
        };
        table.row([name.clone(), rows.to_string()].into_iter().chain(names().map(cell)));
    }
    table
}
