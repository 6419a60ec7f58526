//! Training for several targets: a model for each, on the rows that have it.

use super::PipelineTrainer;
use super::sample::{RowSample, SampleSize};
use crate::task::{LabeledData, column_name};
use crate::{Pipeline, Summary, json};
use pml_frame::internal::{with_roles_of, with_row_numbers};
use pml_frame::{Dataset, Recipe};
use pml_model::{Error, ErrorKind, Result};
use std::sync::Arc;

impl PipelineTrainer {
    /// Fails on what only a model of one target takes.
    pub(super) fn check_targets(&self) -> Result<()> {
        let refused = [
            ("margin", self.settings.margin().is_some()),
            ("query", self.settings.query().is_some()),
            ("start", self.start.is_some()),
            ("list of quantiles", !self.families.quantiles().is_empty()),
        ];
        match refused.into_iter().find(|&(_, is_given)| is_given) {
            Some((name, _)) => {
                Err(Error::new(ErrorKind::Setting, format!("several targets take no {name}")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn fit_targets(&self, data: &Dataset) -> Result<Pipeline> {
        let mut names: Vec<String> = Vec::new();
        for given in &self.targets {
            let name = column_name(data, "target", given)?;
            if names.contains(&name) {
                return Err(Error::new(
                    ErrorKind::Setting,
                    format!("the target {name:?} is given twice"),
                ));
            }
            names.push(name);
        }
        // Roles are chosen on all rows, since each target's model may see other ones.
        let table = LabeledData::unlabeled(with_row_numbers(data))?;
        let mut excluded = names.clone();
        for (setting, given) in
            [("weight", self.settings.weight()), ("valid_by_group", self.settings.valid_by_group())]
        {
            excluded.extend(given.map(|name| column_name(data, setting, &name)).transpose()?);
        }
        let roles = self.fit_unlabeled(&table, &excluded, Recipe::Trees)?;
        let mut summary = Summary {
            rows: data.rows(),
            task_reason: "a model for each".into(),
            settings: json::fields(&self.settings),
            choices: roles.notes().iter().map(ToString::to_string).collect(),
            ..Summary::default()
        };
        let mut shared = self.clone();
        shared.transformers = with_roles_of(shared.transformers, &roles.into_preprocessor());

        let mut pipelines = Vec::new();
        for name in &names {
            let trainer = shared.for_one_target(name, &names);
            let of_target = |error: Error| {
                if error.column().is_none() {
                    error.context(format!("target {name:?}"))
                } else {
                    error
                }
            };
            pipelines.push(trainer.fit_rows(data.clone(), None).map_err(of_target)?);
        }
        summary.warnings = warnings_of(&pipelines);
        let sample = RowSample::draw(
            &table,
            data.frame().columns().len(),
            SampleSize::PROFILE,
            self.settings.seed_or_default(),
        )?;
        let mut pipeline = Pipeline::of_targets(pipelines, summary)?;
        pipeline.profile = Some(Arc::new(sample.profile(&pipeline, None)?));
        Ok(pipeline)
    }

    /// The trainer of `target`, to which the others of `all` are no features.
    fn for_one_target(&self, target: &str, all: &[String]) -> Self {
        let mut dropped = self.settings.drop().unwrap_or_default();
        dropped.extend(all.iter().filter(|name| *name != target).cloned());
        let mut settings = self.settings.clone().with_drop(dropped).with_drop_missing_target(true);
        if let Some(seconds) = settings.time_budget() {
            settings = settings.with_time_budget(seconds / all.len() as f64);
        }
        let monitor = self.monitor.in_stage(format!("target {target}"));
        Self { targets: vec![target.into()], settings, monitor, ..self.clone() }
    }
}

/// A warning that all have stands once, and any other names its target.
fn warnings_of(pipelines: &[Pipeline]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (at, pipeline) in pipelines.iter().enumerate() {
        for warning in pipeline.summary().warnings() {
            if !pipelines.iter().all(|other| other.summary().warnings().contains(warning)) {
                warnings
                    .push(format!("target {:?}: {warning}", pipeline.target().unwrap_or_default()));
            } else if at == 0 {
                warnings.push(warning.clone());
            }
        }
    }
    warnings
}
