//! The trainer of pipelines: what it can be given, and what it does.

use super::{ModelKind, PipelineSettings};
use crate::{Learner, Pipeline};
use pml_frame::internal::narrowed;
use pml_frame::transform::Transformer;
use pml_frame::{Dataset, FitOptions};
use pml_model::{Monitor, Result};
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
    pub(super) target: String,
    pub(super) settings: PipelineSettings,
    #[cfg(feature = "gbdt")]
    pub(super) boosting: super::boosting::Boosting,
    #[cfg(feature = "nn")]
    pub(super) network: super::MlpSettings,
    pub(super) transformers: FitOptions,
    pub(super) learner: Option<Arc<dyn Learner>>,
    pub(super) validation: Option<Dataset>,
    pub(super) monitor: Monitor,
    /// The pipeline to train on from.
    pub(super) start: Option<Pipeline>,
}

impl PipelineTrainer {
    /// A trainer that learns the column `target` from the others.
    pub fn new(target: impl Into<String>) -> Self {
        Self {
            target: target.into(),
            settings: PipelineSettings::new(),
            #[cfg(feature = "gbdt")]
            boosting: Default::default(),
            #[cfg(feature = "nn")]
            network: Default::default(),
            transformers: FitOptions::new(),
            learner: None,
            validation: None,
            monitor: Monitor::default(),
            start: None,
        }
    }

    /// Applies `settings` over those given so far.
    #[must_use]
    pub fn with_settings(mut self, settings: PipelineSettings) -> Self {
        self.settings = settings.or(&self.settings);
        self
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

    /// The settings given so far.
    pub fn settings(&self) -> &PipelineSettings {
        &self.settings
    }

    /// Fails on a setting that is out of range or in conflict, without looking at any data.
    pub fn check(&self) -> Result<()> {
        pml_tensor::threads::try_count()?;
        self.check_model()?;
        self.settings.check(self.validation.is_some())
    }

    /// Trains a pipeline on `data`.
    pub fn fit(&self, data: &Dataset) -> Result<Pipeline> {
        self.fit_as_it_is(data.clone())
    }

    /// Trains the same pipeline as [`fit`](Self::fit), in less memory if nothing else holds `data`.
    /// Boosting then keeps its numbers as `f32`, and only until they are binned for the last time.
    pub fn fit_owned(&self, data: Dataset) -> Result<Pipeline> {
        self.fit_as_it_is(self.narrowed(data)?)
    }

    fn fit_as_it_is(&self, data: Dataset) -> Result<Pipeline> {
        let (problem, rows, task_reason) = self.pose(&data)?;
        let left_out = data.rows() - rows.data.rows();
        drop(data);
        let mut pipeline = self.solve(&problem, rows)?;
        let warning = pipeline.summary.validation().and_then(|validation| {
            pipeline.baseline_warning(validation.scores(), validation.constant_guess())
        });
        let summary = Arc::make_mut(&mut pipeline.summary);
        summary.warnings.extend(warning);
        #[cfg(any(feature = "gbdt", feature = "nn"))]
        self.add_notes(summary);
        summary.task_reason = task_reason;
        if left_out > 0 {
            summary.choices.insert(0, format!("left out {left_out} rows that have no target"));
        }
        Ok(pipeline)
    }

    /// `data` with the columns rounded that boosting would round anyway.
    fn narrowed(&self, data: Dataset) -> Result<Dataset> {
        let settings = &self.settings;
        if self.learner.is_some()
            || self.start.is_some()
            || settings.model() == Some(ModelKind::Mlp)
        {
            return Ok(data);
        }
        let mut spared = vec![self.target.clone()];
        spared.extend(settings.role().into_iter().flat_map(|roles| roles.into_keys()));
        spared.extend(settings.margin().into_iter().flatten().chain(settings.weight()));
        spared.extend(settings.valid_by_time().into_iter().chain(settings.valid_by_group()));
        narrowed(&self.transformers, data, &spared)
    }
}

impl std::fmt::Debug for PipelineTrainer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("PipelineTrainer");
        fields
            .field("target", &self.target)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
