//! The trainer of pipelines: what it can be given, and what it does.

mod clusters;
mod fit_pipeline;
#[cfg(feature = "classic")]
mod reduction;
mod sample;
mod table;
mod targets;
mod unsupervised;

pub use table::TrainingTable;

use crate::families::Families;
use crate::json::parse_setting;
use crate::large::LargeTable;
use crate::selection::{Run, uneven_time_split_warning};
use crate::settings::{PipelineSettings, Preset, TRANSFORMERS, apply_setting, parse_object};
use crate::task::{LabeledData, ResolvedTask, TaskRequest, TaskSpec};
use crate::{Learner, Pipeline};
use fit_pipeline::{ModelChoice, fit_pipeline};
use pml_frame::internal::{narrowed, transformers_from_json};
use pml_frame::transform::Transformer;
use pml_frame::{Dataset, FitOptions};
use pml_model::internal::Ranks;
use pml_model::{Collective, Error, ErrorKind, Monitor, Result};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Trains pipelines.
///
/// ```
/// use pml::gbdt::GbdtSettings;
/// use pml::{Dataset, PipelineSettings, PipelineTrainer, Preset};
///
/// # std::env::set_current_dir("../..").unwrap();
/// let settings = PipelineSettings::new().with_preset(Preset::Plain).with_drop_missing_target(true);
/// let pipeline = PipelineTrainer::new("body_mass_g")
///     .with_settings(settings)
///     .with_gbdt(GbdtSettings::new().with_rounds(50))
///     .fit(&Dataset::from_csv("data/penguins.csv")?)?;
/// assert_eq!(pipeline.summary().rows(), 342);
/// # Ok::<(), pml::Error>(())
/// ```
#[derive(Clone)]
pub struct PipelineTrainer {
    targets: Vec<String>,
    settings: PipelineSettings,
    pub(crate) families: Families,
    pub(crate) transformers: FitOptions,
    learner: Option<Arc<dyn Learner>>,
    validation: Option<Dataset>,
    pub(crate) monitor: Monitor,
    /// The pipeline of a warm start.
    pub(crate) start: Option<Pipeline>,
    collective: Option<Arc<dyn Collective>>,
}

impl Pipeline {
    /// Learns to predict the column `target` from the others, choosing every setting.
    /// [`PipelineTrainer`] takes settings, validation rows and a progress callback.
    ///
    /// # Errors
    /// As [`PipelineTrainer::fit`].
    pub fn fit(data: &Dataset, target: &str) -> Result<Self> {
        PipelineTrainer::new(target).fit(data)
    }
}

impl PipelineTrainer {
    /// A trainer that learns the column `target` from the others.
    pub fn new(target: impl Into<String>) -> Self {
        Self::without_target().with_targets([target])
    }

    /// A trainer for the tasks clustering, anomaly and embedding, one of which its settings must name.
    pub fn without_target() -> Self {
        Self {
            targets: Vec::new(),
            settings: PipelineSettings::new(),
            families: Families::default(),
            transformers: FitOptions::new(),
            learner: None,
            validation: None,
            monitor: Monitor::default(),
            start: None,
            collective: None,
        }
    }

    /// Learns all these columns, in place of any named so far. Each may hold numbers or labels, and of
    /// several each may be missing in some rows.
    #[must_use]
    pub fn with_targets(self, targets: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { targets: targets.into_iter().map(Into::into).collect(), ..self }
    }

    /// Applies `settings` over those given so far.
    #[must_use]
    pub fn with_settings(mut self, settings: PipelineSettings) -> Self {
        self.settings = settings.or(&self.settings);
        self
    }

    /// Applies an object of settings, such as `{"preset": "plain", "rounds": 200}`, over those given
    /// so far. The key `targets` stands for [`with_targets`](Self::with_targets).
    ///
    /// # Errors
    /// If `json` is no object, or has an unknown name or a value of the wrong type.
    pub fn with_json(mut self, json: &str) -> Result<Self> {
        for (name, value) in parse_object(json)? {
            if name == TRANSFORMERS.name {
                for (column, transformer) in transformers_from_json(&value)? {
                    self = self.with_transformer(column, transformer);
                }
            } else if name == "targets" {
                let lists: BTreeMap<String, Vec<String>> = parse_setting(&name, &value)?;
                self = self.with_targets(lists.into_values().flatten());
            } else {
                apply_setting(&name, value, &mut self.settings, &mut self.families)?;
            }
        }
        Ok(self)
    }

    /// Stops early on these rows, and reports their scores. They are never trained on.
    #[must_use]
    pub fn with_validation(mut self, validation: Dataset) -> Self {
        self.validation = Some(validation);
        self
    }

    /// Reports progress to `monitor`, which may cancel.
    #[must_use]
    pub fn with_monitor(mut self, monitor: Monitor) -> Self {
        self.monitor = monitor;
        self
    }

    /// Prepares a column with `transformer`, in place of those that its role would bring.
    #[must_use]
    pub fn with_transformer(
        mut self,
        column: impl Into<String>,
        transformer: impl Transformer + 'static,
    ) -> Self {
        self.transformers = self.transformers.with_transformer(column, transformer);
        self
    }

    /// Trains your own kind of estimator, once, on all rows.
    #[must_use]
    pub fn with_learner(mut self, learner: impl Learner + 'static) -> Self {
        self.learner = Some(Arc::new(learner));
        self
    }

    /// Trains together with the other ranks of `collective`. Each must make the same calls with the same
    /// settings and files, and gets the same pipeline, or the same error.
    #[must_use]
    pub fn with_collective(mut self, collective: Arc<dyn Collective>) -> Self {
        self.collective = Some(collective);
        self
    }

    /// The settings given so far.
    pub fn settings(&self) -> &PipelineSettings {
        &self.settings
    }

    /// Checks the settings, without looking at any data.
    ///
    /// # Errors
    /// If a setting is out of range, conflicts with another or belongs to another model, or if
    /// this build lacks the model.
    pub fn check(&self) -> Result<()> {
        pml_tensor::threads::try_count()?;
        if let Some(task) = self.settings.unsupervised_task() {
            self.check_unsupervised(task)?;
            self.check_streaming(self.obstacle_to_streaming().as_deref())?;
            return self.settings.check(false);
        }
        match self.targets.len() {
            0 => {
                let message = "give target, the column to predict; or set task to clustering, anomaly or embedding";
                return Err(Error::new(ErrorKind::Setting, message));
            }
            1 => {}
            _ => self.check_targets()?,
        }
        if self.settings.pca().is_some() && self.start.is_some() {
            return Err(Error::new(ErrorKind::Setting, "pca takes no start"));
        }
        let model = self.settings.model_or_default();
        self.families.check_foreign(model, &self.optional_inputs())?;
        // The user's own learner works in a build that lacks the default model.
        if self.learner.is_none() || self.families.entry(model).is_some() {
            self.families.check_own(model)?;
        }
        let is_best = self.settings.preset() == Some(Preset::Best);
        if !self.families.quantiles().is_empty() && (is_best || self.start.is_some()) {
            let message = "several quantiles take no start, and not the preset best";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        self.check_streaming(self.obstacle_to_streaming().as_deref())?;
        self.settings.check(self.validation.is_some())
    }

    /// Trains a pipeline on `data`.
    ///
    /// # Errors
    /// As [`check`](Self::check); also if a named column is absent, the target or a cell is
    /// unusable, memory is short, or the monitor cancels.
    #[doc(alias = "train")]
    pub fn fit(&self, data: &Dataset) -> Result<Pipeline> {
        self.on_all_ranks(|ranks| self.fit_in_memory(data.clone(), ranks, Ok))
    }

    /// Trains the same pipeline as [`fit`](Self::fit), in less memory if nothing else holds `data`.
    /// Boosting then keeps its numbers as `f32`, and only until they are binned for the last time.
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    pub fn fit_owned(&self, data: Dataset) -> Result<Pipeline> {
        self.on_all_ranks(|ranks| self.fit_in_memory(data, ranks, |data| self.rounded_to_f32(data)))
    }

    /// Runs `work`, whose error on any rank becomes that of all.
    fn on_all_ranks<T>(&self, work: impl FnOnce(&Ranks) -> Result<T>) -> Result<T> {
        let ranks = Ranks::new(self.collective.clone());
        let describe = || {
            let settings = self.settings.clone().without_memory_limit();
            format!("{} {:?} {settings:?}", env!("CARGO_PKG_VERSION"), self.targets)
        };
        let checked =
            self.check().and_then(|()| ranks.check_alike("versions or settings", describe));
        ranks.finish(checked.and_then(|()| work(&ranks)))
    }

    /// Trains on `data`, which is the whole table or the sample of a `large` one.
    fn fit_rows(&self, data: Dataset, large: Option<&LargeTable>) -> Result<Pipeline> {
        if let Some((task, reason)) =
            self.settings.given_task().filter(|(task, _)| task.is_unsupervised())
        {
            return self.fit_unsupervised(&data, task, reason);
        }
        if self.targets.len() > 1 {
            return self.fit_targets(&data);
        }
        let given_rows = large.map_or(data.rows(), |large| large.source.shard().total_rows);
        let ResolvedTask { spec, table, reason } = self.resolve_task(data)?;
        let mut pipeline = self.fit_task(&spec, table, large, &self.monitor)?;
        let left_out = given_rows - pipeline.summary.rows();
        let baseline_warning = pipeline.validation_warning();
        let split_warning =
            uneven_time_split_warning(&spec, &pipeline.summary).filter(|_| large.is_none());

        let summary = Arc::make_mut(&mut pipeline.summary);
        summary.warnings.extend(baseline_warning);
        summary.warnings.extend(split_warning);
        summary.task_reason = reason;
        if left_out > 0 {
            summary.choices.insert(0, format!("left out {left_out} rows that have no target"));
        }
        Ok(pipeline)
    }

    /// Checks the settings, and works out what is to be learnt from `data`.
    pub(crate) fn resolve_task(&self, data: Dataset) -> Result<ResolvedTask> {
        self.check()?;
        let [target] = &self.targets[..] else {
            let message = "cross-validation, tuning and foreign estimators need one target";
            return Err(Error::new(ErrorKind::Setting, message));
        };
        let family = self.families.entry(self.settings.model_or_default());
        let request = TaskRequest {
            target,
            settings: &self.settings,
            transformers: &self.transformers,
            start: self.start.as_ref(),
            regression_setting: family
                .as_ref()
                .and_then(|family| family.settings.regression_setting()),
            keeps_numbers: self.learner.is_some()
                || family.is_some_and(|family| family.settings.given().contains(&"monotone")),
        };
        request.resolve(&data)
    }

    /// Trains a pipeline on `table`, which is all or some of the rows that `spec` was made for.
    pub(crate) fn fit_task(
        &self,
        spec: &TaskSpec,
        table: LabeledData,
        large: Option<&LargeTable>,
        monitor: &Monitor,
    ) -> Result<Pipeline> {
        let validation =
            self.validation.as_ref().map(|data| spec.label_validation(data)).transpose()?;
        let model = ModelChoice {
            families: &self.families,
            learner: self.learner.as_deref(),
            start: self.start.as_ref(),
        };
        fit_pipeline(&model, Run { spec, validation: validation.as_ref(), monitor, large }, table)
    }

    /// What was given that only some families take.
    fn optional_inputs(&self) -> Vec<&'static str> {
        let margin = self.settings.margin().map(|_| "margin");
        let start = self.start.as_ref().map(|_| "start");
        margin.into_iter().chain(start).collect()
    }

    /// `data` with the columns rounded that the model would round anyway.
    fn rounded_to_f32(&self, data: Dataset) -> Result<Dataset> {
        let settings = &self.settings;
        let family = self.families.entry(settings.model_or_default());
        let family_rounds = family.is_some_and(|family| family.info.rounds_to_f32);
        let is_best = settings.preset() == Some(Preset::Best);
        let is_plain_task = self.targets.len() == 1 && settings.pca().is_none();
        if !family_rounds
            || !is_plain_task
            || is_best
            || self.learner.is_some()
            || self.start.is_some()
        {
            return Ok(data);
        }
        let mut exact_columns = self.targets.clone();
        exact_columns.extend(settings.role().unwrap_or_default().into_keys());
        exact_columns.extend(settings.margin().unwrap_or_default());
        exact_columns.extend(settings.weight());
        exact_columns.extend(settings.query());
        exact_columns.extend(settings.valid_by_time());
        exact_columns.extend(settings.valid_by_group());
        narrowed(&self.transformers, data, &exact_columns)
    }
}

impl std::fmt::Debug for PipelineTrainer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("PipelineTrainer");
        fields
            .field("targets", &self.targets)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
