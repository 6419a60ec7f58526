//! What `pml train` prints.

use super::scores;
use crate::text::{Table, number, objective, score, some_of};
use pml::frame::Role;
use pml::{CrossValidation, Metric, Pipeline};
use serde_json::{Value, json};
use std::path::Path;

pub(super) struct Training<'a> {
    pub(super) pipeline: &'a Pipeline,
    pub(super) folds: Option<&'a CrossValidation>,
    pub(super) read_seconds: f64,
    pub(super) fit_seconds: f64,
}

impl Training<'_> {
    pub(super) fn to_json(&self) -> Value {
        let mut object = model_json(self.pipeline);
        object["read_seconds"] = self.read_seconds.into();
        object["fit_seconds"] = self.fit_seconds.into();
        if let Some(folds) = self.folds {
            let each = folds.folds().iter().map(|fold| scores::to_json(fold, self.pipeline));
            object["cv"] = json!({ "folds": each.collect::<Vec<_>>() });
            for (metric, mean, deviation) in spreads(folds) {
                object["cv"][metric.name()] = json!({ "mean": mean, "std": deviation });
            }
        }
        object
    }

    pub(super) fn to_text(&self, folder: &Path) -> Table {
        let mut table = model_text(self.pipeline);
        if let Some(folds) = self.folds {
            table
                .pair("Folds", format!("mean and standard deviation over {}", folds.folds().len()));
            for (metric, mean, deviation) in spreads(folds) {
                table.pair("", format!("{metric} {} ± {}", score(metric, mean), number(deviation)));
            }
        }
        table.pair(
            "Saved",
            format!("{}, after {:.2} s", folder.display(), self.read_seconds + self.fit_seconds),
        );
        table
    }
}

fn spreads(folds: &CrossValidation) -> impl Iterator<Item = (Metric, f64, f64)> {
    let metrics = folds
        .folds()
        .iter()
        .max_by_key(|fold| fold.scores().count())
        .into_iter()
        .flat_map(|fold| fold.scores());
    metrics.filter_map(|(metric, _)| Some((metric, folds.mean(metric)?, folds.deviation(metric)?)))
}

fn task(pipeline: &Pipeline) -> &'static str {
    if pipeline.classes().is_some() { "classification" } else { "regression" }
}

/// What `train` and `inspect` both say of a model.
pub(super) fn model_json(pipeline: &Pipeline) -> Value {
    let summary = pipeline.summary();
    let validation = summary.validation().map(|validation| {
        let mut object = Value::from(scores::to_json(validation.scores(), pipeline));
        object["source"] = validation.source().into();
        object["before_refit"] = validation.is_before_refit().into();
        object["constant_guess"] = scores::to_json(validation.constant_guess(), pipeline).into();
        object
    });
    let columns = pipeline.schema().iter().map(|field| {
        json!({ "name": field.name(), "type": field.column_type().name(), "role": field.role().name() })
    });
    json!({
        "rows": summary.rows(),
        "features": pipeline.schema().iter().filter(|field| field.role() != Role::Ignored).count(),
        "encoded_features": pipeline.preprocessor().features().len(),
        "columns": columns.collect::<Vec<_>>(),
        "task": task(pipeline),
        "target": pipeline.target(),
        "classes": pipeline.classes().map(|classes| classes.labels().values().collect::<Vec<_>>()),
        "settings": summary.settings_json().parse::<Value>().unwrap_or_default(),
        "trees": pipeline.forest().map(|forest| forest.trees()),
        "leaves": pipeline.forest().map(|forest| forest.leaves()),
        "validation": validation,
        "choices": summary.choices(),
        "warnings": summary.warnings(),
    })
}

/// What a model is and how it was trained, without its scores.
pub(super) fn model_facts(pipeline: &Pipeline) -> Table {
    let summary = pipeline.summary();
    let mut table = Table::default();
    let of_target = pipeline.target().map_or_else(String::new, |target| format!(" of {target}"));
    table.pair("Task", format!("{}{of_target} ({})", task(pipeline), summary.task_reason()));
    if let Some(objective) = objective(pipeline.objective()) {
        table.pair("Objective", objective);
    }
    if let Some(classes) = pipeline.classes() {
        let positive =
            pipeline.positive().map_or_else(String::new, |label| format!("; {label} is positive"));
        let threshold =
            pipeline.threshold().map_or_else(String::new, |threshold| format!(" from {threshold}"));
        table.pair("Classes", format!("{}{positive}{threshold}", some_of(classes.names())));
    }
    if summary.rows() > 0 {
        table.pair("Rows", summary.rows());
    }
    let roles = [
        ("Numbers", Role::Number),
        ("Categories", Role::Category),
        ("Dates", Role::Date),
        ("Text", Role::Text),
        ("Ignored", Role::Ignored),
    ];
    for (heading, role) in roles {
        let names = some_of(
            pipeline.schema().iter().filter(|field| field.role() == role).map(|field| field.name()),
        );
        if !names.is_empty() {
            table.pair(heading, names);
        }
    }
    for (at, choice) in summary.choices().iter().enumerate() {
        table.pair(if at == 0 { "Chosen" } else { "" }, choice);
    }
    if let Some(forest) = pipeline.forest() {
        table.pair(
            "Model",
            format!("{} trees with {} leaves in all", forest.trees(), forest.leaves()),
        );
    }
    if let Some(validation) = summary.validation() {
        let when =
            if validation.is_before_refit() { ", from before the refit on all rows" } else { "" };
        table.pair(
            "Validation",
            format!("{} rows, {}{when}", validation.scores().rows(), validation.source()),
        );
    }
    table
}

pub(super) fn model_text(pipeline: &Pipeline) -> Table {
    let mut table = model_facts(pipeline);
    if let Some(validation) = pipeline.summary().validation() {
        for (metric, value) in validation.scores().scores() {
            let guess = validation.constant_guess().score(metric);
            let guess = guess.map_or("undefined".into(), |guess| score(metric, guess));
            table.pair(
                "",
                format!(
                    "{:17} {:>9}   constant guess {guess}",
                    metric.name(),
                    score(metric, value)
                ),
            );
        }
    }
    table
}
