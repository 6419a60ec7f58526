//! Searching for a model's best settings.

use crate::selection::{Run, Tuning, TuningTrial, best_settings};
use crate::settings::{Preset, parse_object};
use crate::task::ResolvedTask;
use crate::{Pipeline, PipelineTrainer};
use pml_frame::Dataset;
use pml_model::{Error, ErrorKind, Monitor, Result};
use serde_json::Value;
use std::path::PathBuf;

const DEFAULT_TRIALS: usize = 50;

/// Searches for the settings of one kind of model that do best on held-out rows.
///
/// ```
/// # std::env::set_current_dir("../..").unwrap();
/// let penguins = pml::Dataset::from_csv("data/penguins.csv")?;
/// let tuner = pml::Tuner::new("species").with_space(r#"{"leaves": [2, 4, 8]}"#).with_trials(3);
/// let tuned = tuner.tune(&penguins, |_, trial| println!("{}", trial.loss()))?;
/// assert!(tuned.settings_json().contains("leaves"));
/// assert_eq!(tuned.trials().len(), 3);
/// # Ok::<(), pml::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tuner {
    target: String,
    settings: Vec<String>,
    space: Option<String>,
    trials: Option<usize>,
    log: Option<PathBuf>,
    validation: Option<Dataset>,
    monitor: Monitor,
}

/// What tuning found.
#[derive(Clone, Debug)]
pub struct Tuned {
    pipeline: Pipeline,
    settings: Value,
    trials: Vec<TuningTrial>,
}

impl Tuned {
    /// The pipeline that the best settings give.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// Those settings with the fixed ones, from which [`PipelineTrainer::with_json`] trains that pipeline.
    pub fn settings_json(&self) -> String {
        format!("{:#}", self.settings)
    }

    /// Every trial in its order, with those of the log.
    pub fn trials(&self) -> &[TuningTrial] {
        &self.trials
    }
}

impl Tuner {
    /// A tuner for models of the column `target`.
    pub fn new(target: impl Into<String>) -> Self {
        let target = target.into();
        Self {
            target,
            settings: Vec::new(),
            space: None,
            trials: None,
            log: None,
            validation: None,
            monitor: Monitor::default(),
        }
    }

    /// Fixes settings, as [`PipelineTrainer::with_json`] takes them. `time_budget` is for the whole search.
    #[must_use]
    pub fn with_json(mut self, json: impl Into<String>) -> Self {
        self.settings.push(json.into());
        self
    }

    /// The settings to vary, in place of the model's usual ones: a JSON object in which each has a list
    /// of choices, or a range such as `{"min": 4, "max": 200, "log": true}`.
    #[must_use]
    pub fn with_space(self, json: impl Into<String>) -> Self {
        Self { space: Some(json.into()), ..self }
    }

    /// The most trials, with those of the log. Left out, it is 50, or no limit under a time budget.
    #[must_use]
    pub fn with_trials(self, trials: usize) -> Self {
        Self { trials: Some(trials), ..self }
    }

    /// Writes each trial to this file, and goes on from those that it holds.
    #[must_use]
    pub fn with_log(self, path: impl Into<PathBuf>) -> Self {
        Self { log: Some(path.into()), ..self }
    }

    /// Judges the trials on these rows, and not on folds.
    #[must_use]
    pub fn with_validation(self, validation: Dataset) -> Self {
        Self { validation: Some(validation), ..self }
    }

    /// Reports progress to `monitor`, which may cancel.
    #[must_use]
    pub fn with_monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Searches, and trains on `data` with the best settings. `observer` gets each trial with its index.
    ///
    /// # Errors
    /// As [`PipelineTrainer::fit`]; also on a fault in the space, with too few rows to hold any out, or
    /// if the log is of another search.
    pub fn tune(&self, data: &Dataset, observer: impl Fn(usize, &TuningTrial)) -> Result<Tuned> {
        let mut fixed = serde_json::Map::new();
        for json in &self.settings {
            fixed.extend(parse_object(json)?);
        }
        let budget = Value::from_iter(fixed.remove_entry("time_budget"));
        let limits = PipelineTrainer::new(&self.target).with_json(&budget.to_string())?;
        limits.settings().check(false)?;
        let time_budget = limits.settings().time_budget();
        let trials =
            self.trials.unwrap_or(if time_budget.is_some() { usize::MAX } else { DEFAULT_TRIALS });
        if trials == 0 {
            return Err(Error::setting("trials", trials, "1 or more"));
        }

        let mut trainer = PipelineTrainer::new(&self.target).with_monitor(self.monitor.clone());
        trainer = trainer.with_json(&Value::from(fixed.clone()).to_string())?;
        if let Some(validation) = &self.validation {
            trainer = trainer.with_validation(validation.clone());
        }
        if trainer.settings().preset_or_default() != Preset::Auto {
            return Err(Error::new(
                ErrorKind::Setting,
                "tuning takes no preset; its trials stop early as auto does",
            ));
        }
        if !trainer.families.quantiles().is_empty() {
            let message = "tuning takes one quantile; tune that, and train all with its settings";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        if trainer.settings().query().is_some() || trainer.settings().pca().is_some() {
            return Err(Error::new(ErrorKind::Setting, "tuning takes no query or pca"));
        }
        trainer.check_streaming(Some("tuning"))?;
        let ResolvedTask { spec, table, .. } = trainer.resolve_task(data.clone())?;
        let validation =
            self.validation.as_ref().map(|rows| spec.label_validation(rows)).transpose()?;
        let tuning = Tuning {
            run: Run {
                spec: &spec,
                validation: validation.as_ref(),
                monitor: &self.monitor,
                large: None,
            },
            table: &table,
            space: self.space.as_deref(),
            trials,
            time_budget,
            log: self.log.as_deref(),
            fixed: &fixed,
            observer: &observer,
        };
        let trials = trainer.families.visit(spec.settings.model_or_default(), tuning)?;
        let best = best_settings(&trials);
        let pipeline = trainer.with_json(&Value::from(best.clone()).to_string())?.fit(data)?;
        fixed.extend(best);
        Ok(Tuned { pipeline, settings: fixed.into(), trials })
    }
}
