//! Adding trees to an earlier pipeline.

use super::MONOTONE;
use crate::Pipeline;
use crate::train::problem::{Problem, Rows};
use crate::train::trained::Trained;
use crate::train::{PipelineTrainer, Preset, Summary, json};
use pml_model::{Error, ErrorKind, Result};

impl PipelineTrainer {
    pub(super) fn train_on(
        &self,
        start: &Pipeline,
        problem: &Problem,
        rows: &Rows,
        validation: Option<&Rows>,
    ) -> Result<Trained> {
        let forest = start.trees_for("training on")?;
        let preprocessor = start.preprocessor();
        let fixed = [
            "drop",
            "role",
            "strict",
            "time_zone",
            "margin",
            "positive",
            "threshold",
            "valid_by_time",
            "valid_by_group",
            "refit",
        ];
        let given = json::fields(&self.settings);
        let is_auto = self.settings.preset() == Some(Preset::Auto);
        if let Some(name) = fixed
            .into_iter()
            .find(|name| given.contains_key(*name))
            .or(is_auto.then_some("preset auto"))
        {
            return Err(Error::new(
                ErrorKind::Setting,
                format!("{name} has no effect when training on from a model"),
            ));
        }
        let mut inherited = json::fields(forest.history().settings());
        let keeps_objective =
            self.boosting.settings.objective().is_none() && self.boosting.objective.is_none();
        inherited.retain(|name, _| {
            keeps_objective
                && ["objective", "quantile", "huber_delta", "tweedie_power"]
                    .contains(&name.as_str())
        });
        inherited.extend(
            start
                .summary
                .settings
                .get_key_value(MONOTONE.name)
                .map(|(name, value)| (name.clone(), value.clone())),
        );
        let mut boosting =
            Self::new("").with_json(&serde_json::Value::from(inherited).to_string())?.boosting;
        boosting.settings = self.boosting.settings.or(&boosting.settings);
        boosting.monotone.extend(self.boosting.monotone.clone());
        boosting.objective.clone_from(&self.boosting.objective);

        let factors = problem.class_factors(rows)?;
        let mut summary = Summary::default();
        let mut numbers = |rows: &Rows| {
            let transformed = preprocessor.transform(&rows.data)?;
            summary.warnings.extend(transformed.tolerated().iter().map(ToString::to_string));
            problem.training_data(rows, transformed.samples(), factors.as_deref())
        };
        let training = numbers(rows)?;
        let held_out = validation.map(&mut numbers).transpose()?;
        summary.choices.push(format!(
            "kept the transformers and {} trees of the earlier model",
            forest.trees()
        ));
        if preprocessor.features().iter().any(|feature| feature.name().contains(":mean")) {
            let leak = "the earlier model's target means include its own training rows, so train on from it with new rows only";
            summary.warnings.push(leak.into());
        }
        let trainer = boosting.trainer(
            boosting.settings.clone(),
            problem,
            preprocessor,
            self.monitor.clone(),
        )?;
        let mut trained = boosting.train_once(
            trainer.with_start(forest),
            preprocessor.clone(),
            training,
            validation.zip(held_out),
            summary,
        )?;
        trained.summary.settings.insert("preset".into(), "plain".into());
        Ok(trained)
    }
}
