//! The settings of a run.

mod all_reduce;
mod run;

pub use run::Epoch;

use super::{Checkpoint, History, Schedule};
use crate::{Network, Sequential, check};
use pml_model::internal::Spool;
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Monitor, Result, TrainingData};
use pml_tensor::threads;
use run::Run;
use std::sync::Arc;

/// A callback's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// Go on.
    Continue,
    /// End the run as if this had been its last epoch.
    Stop,
}

type Callback = dyn Fn(&Epoch<'_>) -> Result<Decision> + Send + Sync;

/// What decides the course of a run, apart from the model and the rows.
#[derive(Clone, Debug)]
struct Settings {
    epochs: usize,
    batch_size: usize,
    learning_rate: f64,
    schedule: Schedule,
    shuffle: bool,
    seed: u64,
    patience: Option<usize>,
    metrics: Vec<Metric>,
}

/// Fits a [`Sequential`]. One seed gives one network, whatever the number of threads.
#[derive(Clone)]
pub struct Trainer {
    settings: Settings,
    validation: Option<TrainingData>,
    callbacks: Vec<Arc<Callback>>,
    monitor: Monitor,
    spool: Option<SpooledRows>,
    /// In seconds.
    time_limit: Option<f64>,
}

/// All rows of a table that is not held in memory.
#[derive(Clone)]
struct SpooledRows {
    spool: Arc<Spool>,
    prepare: Arc<dyn Fn(TrainingData) -> Result<TrainingData> + Send + Sync>,
}

impl Default for Trainer {
    fn default() -> Self {
        let settings = Settings {
            epochs: 20,
            batch_size: 256,
            learning_rate: 0.001,
            schedule: Schedule::constant(),
            shuffle: true,
            seed: 0,
            patience: None,
            metrics: Vec::new(),
        };
        Self {
            settings,
            validation: None,
            callbacks: Vec::new(),
            monitor: Monitor::default(),
            spool: None,
            time_limit: None,
        }
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $with:ident($field:ident: $kind:ty),)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $with(mut self, $field: $kind) -> Self {
            self.settings.$field = $field.into();
            self
        }
    )*};
}

impl Trainer {
    /// A trainer with the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// The most passes over the rows; 20 by default. Over 10 million need a patience or a
        /// callback to end the run.
        with_epochs(epochs: usize),
        /// The rows in a batch; 256 by default. An epoch's last batch takes what is left.
        with_batch_size(batch_size: usize),
        /// The rate that the schedule multiplies; 0.001 by default.
        with_learning_rate(learning_rate: f64),
        /// How the rate changes; by default it does not.
        with_schedule(schedule: Schedule),
        /// Whether each epoch takes the rows in a new random order, as it does by default.
        with_shuffle(shuffle: bool),
        /// The seed of the first weights, the order of the rows and dropout; 0 by default.
        with_seed(seed: u64),
        /// Stops after this many epochs in a row without a better validation score.
        with_patience(patience: usize),
    }

    /// Scores these rows after each epoch, and in the end restores the weights of the best one.
    #[must_use]
    pub fn with_validation(mut self, validation: TrainingData) -> Self {
        self.validation = Some(validation);
        self
    }

    /// Also records this metric of the validation rows. The first one given picks the best epoch,
    /// in place of the loss.
    #[must_use]
    pub fn with_metric(mut self, metric: Metric) -> Self {
        self.settings.metrics.push(metric);
        self
    }

    /// The metrics given to [`with_metric`](Self::with_metric).
    pub fn metrics(&self) -> &[Metric] {
        &self.settings.metrics
    }

    /// Calls `callback` after each epoch. It may save a checkpoint, stop the run, or fail it.
    #[must_use]
    pub fn with_callback(
        mut self,
        callback: impl Fn(&Epoch<'_>) -> Result<Decision> + Send + Sync + 'static,
    ) -> Self {
        self.callbacks.push(Arc::new(callback));
        self
    }

    /// Reports each epoch to `monitor`, which may cancel.
    #[must_use]
    pub fn with_monitor(mut self, monitor: Monitor) -> Self {
        self.monitor = monitor;
        self
    }

    /// Trains `model` on `data`, whose features must be finite.
    ///
    /// # Errors
    /// On bad settings and shapes, before the first step; with its epoch, if the loss turns
    /// non-finite; and if it is cancelled.
    #[doc(alias = "train")]
    pub fn fit(&self, model: &Sequential, data: &TrainingData) -> Result<Fitted> {
        self.check()?;
        threads::install(|| Run::new(self, model, data)?.finish())
    }

    /// Goes on from `checkpoint`, to the very bits that an unbroken [`fit`](Self::fit) gives.
    ///
    /// # Errors
    /// If the model, the settings or the rows are not those of the run that made it.
    pub fn resume(
        &self,
        model: &Sequential,
        data: &TrainingData,
        checkpoint: &Checkpoint,
    ) -> Result<Fitted> {
        self.check()?;
        threads::install(|| Run::new(self, model, data)?.restored(checkpoint)?.finish())
    }

    fn check(&self) -> Result<()> {
        let settings = &self.settings;
        threads::try_count()?;
        let stops_early = settings.patience.is_some() || !self.callbacks.is_empty();
        check::check_epochs(settings.epochs, stops_early)?;
        check::at_least_one("batch_size", settings.batch_size)?;
        check::at_least_one("patience", settings.patience.unwrap_or(1))?;
        check::positive("learning_rate", settings.learning_rate)?;
        if self.validation.is_none()
            && (settings.patience.is_some() || !settings.metrics.is_empty())
        {
            return Err(Error::new(ErrorKind::Setting, "patience and metric need validation rows"));
        }
        settings.schedule.check()
    }
}

/// `trainer`, learning from each window of `spool` as `prepare` leaves it. The rows that it is then
/// given to fit are only a sample of those.
pub fn with_spool(
    trainer: Trainer,
    spool: Arc<Spool>,
    prepare: impl Fn(TrainingData) -> Result<TrainingData> + Send + Sync + 'static,
) -> Trainer {
    Trainer { spool: Some(SpooledRows { spool, prepare: Arc::new(prepare) }), ..trainer }
}

/// `trainer`, going through its schedule within `seconds` if the epochs would take longer. Its rows must
/// be in memory.
pub fn with_time_limit(trainer: Trainer, seconds: f64) -> Trainer {
    Trainer { time_limit: Some(seconds), ..trainer }
}

impl std::fmt::Debug for Trainer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Trainer").field("settings", &self.settings).finish_non_exhaustive()
    }
}

/// What a run gives.
#[derive(Clone, Debug)]
pub struct Fitted {
    network: Network,
    history: History,
}

impl Fitted {
    /// The network of the best epoch, or of the last if there were no validation rows.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Gives up the history.
    pub fn into_network(self) -> Network {
        self.network
    }

    /// What each epoch measured.
    pub fn history(&self) -> &History {
        &self.history
    }
}
