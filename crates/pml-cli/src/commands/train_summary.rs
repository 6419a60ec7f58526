//! What `pml train` prints.

use crate::table::Table;
use pml::internal::describe::{
    FoldScore, RuleNode, cross_validation_json, fold_scores, model_facts, model_json,
    rare_class_figures,
};
use pml::internal::text::{number, score};
use pml::{CrossValidation, Pipeline};
use serde_json::Value;
use std::path::Path;

pub(super) struct Training<'a> {
    pub(super) pipeline: Option<&'a Pipeline>,
    pub(super) folds: Option<&'a CrossValidation>,
    pub(super) read_seconds: f64,
    pub(super) fit_seconds: f64,
}

impl Training<'_> {
    pub(super) fn to_json(&self) -> Value {
        let mut object = self.pipeline.map(model_json).unwrap_or_default();
        object["read_seconds"] = self.read_seconds.into();
        object["fit_seconds"] = self.fit_seconds.into();
        if let Some(folds) = self.folds {
            object["cv"] = cross_validation_json(folds, self.pipeline);
        }
        object
    }

    pub(super) fn to_text(&self, folder: Option<&Path>) -> Table {
        let mut table = self.pipeline.map(model_text).unwrap_or_default();
        if let Some(folds) = self.folds {
            table
                .pair("Folds", format!("mean and standard deviation over {}", folds.folds().len()));
            for FoldScore { metric, mean, deviation } in fold_scores(folds) {
                table.pair("", format!("{metric} {} ± {}", score(metric, mean), number(deviation)));
            }
        }
        if let Some(folder) = folder {
            let seconds = self.read_seconds + self.fit_seconds;
            table.pair("Saved", format!("{}, after {seconds:.2} s", folder.display()));
        }
        table
    }
}

/// What `train`, `import` and `inspect` all say of a model.
pub(super) fn model_text(pipeline: &Pipeline) -> Table {
    let mut table = Table::default();
    for (heading, fact) in model_facts(pipeline) {
        table.pair(heading, fact);
    }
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
        for (name, share) in rare_class_figures(pipeline, validation.scores()) {
            table.pair("", format!("{name:17} {:>9}", share.map_or("undefined".into(), number)));
        }
    }
    for (at, line) in RuleNode::of(pipeline).iter().flat_map(RuleNode::lines).enumerate() {
        table.pair(if at == 0 { "Rules" } else { "" }, line);
    }
    table
}
