//! Training a pipeline's boosted trees.

mod auto;
mod blend;
mod recipe;
mod train_on;
mod wild;

use super::problem::{Problem, Rows};
use super::trained::{HeldOut, Trained};
use super::{PipelineTrainer, Preset, Summary, json};
use crate::Pipeline;
use crate::pipeline::boxed;
use pml_frame::internal::with_deferred_rounding;
use pml_frame::{FitOptions, Preprocessor, Role};
use pml_gbdt::internal::with_shared_objective;
use pml_gbdt::{Forest, GbdtSettings, GbdtTrainer, Monotone, Objective};
use pml_model::internal::{SettingKind, SettingSpec};
use pml_model::{Error, ErrorKind, Monitor, Result, TrainingData};
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) const MONOTONE: SettingSpec = SettingSpec::new(
    "monotone",
    SettingKind::NameByColumn,
    "Make the prediction increasing or decreasing in a numeric column",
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
            trainer = with_shared_objective(trainer, objective.clone());
        }
        for (name, &direction) in &self.monotone {
            trainer = trainer.with_monotone(
                ordered_feature(preprocessor, name, problem.labels.width())?,
                direction,
            );
        }
        Ok(trainer)
    }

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

    /// Adds what the run used and warned of to `summary`.
    fn describe(&self, forest: &Forest, summary: &mut Summary) {
        summary.warnings.extend_from_slice(forest.history().warnings());
        summary.settings = json::fields(forest.history().settings());
        if !self.monotone.is_empty() {
            summary.settings.insert(MONOTONE.name.into(), json::fields(&self.monotone).into());
        }
    }
}

/// Binning rounds to `f32` by itself, so trees can read the table's own columns.
fn options(problem: &Problem) -> FitOptions {
    with_deferred_rounding(problem.options.clone())
}

/// The one feature that is the named column's own number.
fn ordered_feature(preprocessor: &Preprocessor, name: &str, classes: usize) -> Result<usize> {
    let schema = preprocessor.schema();
    let features = preprocessor.features();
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

/// Turns the row that `error` names among the rows `taken` from a table into that of the table.
fn in_table(error: Error, taken: &[usize]) -> Error {
    match error.row().and_then(|row| taken.get(row.checked_sub(1)? as usize)) {
        Some(&row) => error.at_row(row as u64 + 1),
        None => error,
    }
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
        let mut summary = prepared.summary(problem, &rows);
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
}
