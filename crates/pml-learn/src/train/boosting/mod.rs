//! Training a pipeline's boosted trees.

mod auto;
mod blend;
mod recipe;
mod wild;

use super::problem::{Problem, Rows};
use super::trainer::{HeldOut, Trained};
use super::{PipelineTrainer, Preset, Summary, json};
use crate::Pipeline;
use crate::pipeline::boxed;
use pml_frame::{FitOptions, Preprocessor, Role};
use pml_gbdt::{Forest, GbdtSettings, GbdtTrainer, Monotone, Objective};
use pml_model::{Error, ErrorKind, Monitor, Result, TrainingData};
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) const MONOTONE_HELP: (&str, &str, &str) = (
    "monotone",
    "BTreeMap<String, Monotone>",
    " Make the prediction increasing or decreasing in a numeric column",
);

/// What the user asked of boosting.
#[derive(Clone, Default)]
pub(super) struct Boosting {
    pub(super) settings: GbdtSettings,
    pub(super) monotone: BTreeMap<String, Monotone>,
    objective: Option<Arc<dyn Objective>>,
}

impl Boosting {
    pub(super) fn is_used(&self) -> bool {
        self.settings != GbdtSettings::new()
            || !self.monotone.is_empty()
            || self.objective.is_some()
    }

    /// A trainer for the features of `preprocessor`, with the user's objective and constraints.
    fn trainer(
        &self,
        settings: GbdtSettings,
        problem: &Problem,
        preprocessor: &Preprocessor,
        monitor: Monitor,
    ) -> Result<GbdtTrainer> {
        let settings = settings.or(&GbdtSettings::new().with_seed(problem.seed()));
        let mut trainer = GbdtTrainer::new(settings).with_monitor(monitor);
        if let Some(objective) = &self.objective {
            trainer = trainer.with_shared_objective(objective.clone());
        }
        for (name, &direction) in &self.monotone {
            trainer = trainer.with_monotone(
                ordered_feature(preprocessor, name, problem.labels.width())?,
                direction,
            );
        }
        Ok(trainer)
    }

    /// Adds what the run used and warned of to `summary`.
    fn describe(&self, forest: &Forest, summary: &mut Summary) {
        summary.warnings.extend_from_slice(forest.history().warnings());
        summary.settings = json::fields(forest.history().settings());
        if !self.monotone.is_empty() {
            summary.settings.insert(MONOTONE_HELP.0.into(), json::fields(&self.monotone).into());
        }
    }
}

/// Binning rounds to `f32` by itself, so trees can read the table's own columns.
fn options(problem: &Problem) -> FitOptions {
    problem.options.clone().with_deferred_rounding()
}

/// The one feature that is the named column's own number.
fn ordered_feature(preprocessor: &Preprocessor, name: &str, classes: usize) -> Result<usize> {
    let (schema, features) = (preprocessor.schema(), preprocessor.features());
    let why = match schema.iter().position(|field| field.name() == name) {
        _ if classes > 2 => "more than two classes have no order".into(),
        None => {
            let hint =
                pml_model::internal::did_you_mean(name, schema.iter().map(|field| field.name()));
            format!("it is not among the features; {hint}")
        }
        Some(field) => {
            let is_number =
                schema[field].role() == Role::Number && schema[field].feature_count() == 1;
            match features.iter().position(|feature| feature.field() == field) {
                Some(at) if is_number && features[at].category_count() == 0 => return Ok(at),
                _ => format!(
                    "its role is {}, and only a plain number has an order",
                    schema[field].role()
                ),
            }
        }
    };
    Err(Error::new(ErrorKind::Setting, format!("it cannot be monotone: {why}")).in_column(name))
}

/// The forest's predictions for `data`, from its margins if it has any.
fn predict(forest: &Forest, data: &TrainingData) -> Result<Vec<f64>> {
    match data.margins() {
        Some(margins) => forest.predict_from_margins(data.samples(), margins)?.to_vec(),
        None => forest.predict(data.samples())?.to_vec(),
    }
}

impl PipelineTrainer {
    /// Applies boosting `settings` over those given so far.
    #[must_use]
    pub fn with_gbdt(mut self, settings: GbdtSettings) -> Self {
        self.boosting.settings = settings.or(&self.boosting.settings);
        self
    }

    /// Makes the prediction (of two classes, the positive one's probability) monotone in a column.
    #[must_use]
    pub fn with_monotone(mut self, column: impl Into<String>, direction: Monotone) -> Self {
        self.boosting.monotone.insert(column.into(), direction);
        self
    }

    /// Boosts on your own loss.
    #[must_use]
    pub fn with_objective(mut self, objective: impl Objective + 'static) -> Self {
        self.boosting.objective = Some(Arc::new(objective));
        self
    }

    /// Trains on from `pipeline`: its transformers, classes and trees are kept, and more trees are
    /// added as by the preset `plain`, with its objective and constraints unless others are given.
    #[must_use]
    pub fn with_start(mut self, pipeline: &Pipeline) -> Self {
        self.start = Some(pipeline.clone());
        self
    }

    pub(super) fn train_built_in(
        &self,
        problem: &Problem,
        rows: Rows,
        validation: Option<&Rows>,
    ) -> Result<Trained> {
        if let Some(start) = &self.start {
            return self.train_on(start, problem, &rows, validation);
        }
        if self.settings.preset() != Some(Preset::Plain) {
            return auto::train(self, problem, rows, validation);
        }
        let prepared = problem.prepare(&rows, validation, &options(problem))?;
        let mut summary = prepared.summary();
        summary.warnings.extend(wild::warning(&self.boosting, &rows));
        drop(rows);
        let preprocessor = prepared.fitted.into_preprocessor();
        let trainer = self.boosting.trainer(
            self.boosting.settings.clone(),
            problem,
            &preprocessor,
            self.monitor.clone(),
        )?;
        self.boosting.train_once(
            trainer,
            preprocessor,
            prepared.training,
            validation.zip(prepared.validation),
            summary,
        )
    }

    fn train_on(
        &self,
        start: &Pipeline,
        problem: &Problem,
        rows: &Rows,
        validation: Option<&Rows>,
    ) -> Result<Trained> {
        let (forest, preprocessor) = (start.trees_for("training on")?, start.preprocessor());
        let fixed = [
            "drop",
            "role",
            "strict",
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
                .get_key_value(MONOTONE_HELP.0)
                .map(|(name, value)| (name.clone(), value.clone())),
        );
        let mut boosting =
            Self::new("").with_json(&serde_json::Value::from(inherited).to_string())?.boosting;
        boosting.settings = self.boosting.settings.or(&boosting.settings);
        boosting.monotone.extend(self.boosting.monotone.clone());
        boosting.objective.clone_from(&self.boosting.objective);

        let (factors, mut summary) = (problem.class_factors(rows)?, Summary::default());
        let mut numbers = |rows: &Rows| {
            let transformed = preprocessor.transform(&rows.data)?;
            summary.warnings.extend(transformed.tolerated().iter().map(ToString::to_string));
            problem.training_data(rows, transformed.samples(), factors.as_deref())
        };
        let (training, held_out) = (numbers(rows)?, validation.map(&mut numbers).transpose()?);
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

impl Boosting {
    fn train_once(
        &self,
        mut trainer: GbdtTrainer,
        preprocessor: Preprocessor,
        training: TrainingData,
        validation: Option<(&Rows, TrainingData)>,
        mut summary: Summary,
    ) -> Result<Trained> {
        if let Some((_, data)) = &validation {
            trainer = trainer.with_validation(data.clone());
        }
        let forest = trainer.fit_owned(training)?;
        self.describe(&forest, &mut summary);
        let held_out = validation.map(|(rows, data)| {
            predict(&forest, &data).map(|predicted| HeldOut::given(rows, predicted))
        });
        Ok(Trained {
            preprocessor,
            held_out: held_out.transpose()?,
            estimator: boxed(forest)?,
            summary,
        })
    }
}
