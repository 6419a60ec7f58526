//! A training run, from checking its inputs to the finished forest.

use super::Objective;
use super::loss::Loss;
use super::memory::check_fits;
use super::rounds::Booster;
use super::scores::Scores;
use super::warnings::{no_split_warning, pooling_warnings};
use super::watch::Watch;
use crate::bins::{Columns, choose_bins};
use crate::settings::Resolved;
use crate::tree::Grower;
use crate::{Forest, GbdtClassifier, GbdtRegressor, GbdtSettings, Link};
use pml_model::internal::without_values;
use pml_model::{Error, ErrorKind, Monitor, Progress, Result, TrainingData};
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::simd::level;
use pml_tensor::threads;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Instant;

/// Sums of rounded gradients must fit an `i32` with steps to spare.
const MOST_ROWS: usize = 1 << 28;
const DEFAULT_PATIENCE: usize = 50;
/// Tables with fewer cells train on the calling thread.
const SMALL_TABLE: usize = 1 << 12;

/// The direction in which a prediction must move as a feature grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Monotone {
    /// It never falls.
    Increasing,
    /// It never rises.
    Decreasing,
}

/// Trains boosted models, with everything that is more than a setting.
#[derive(Clone)]
pub struct GbdtTrainer {
    settings: GbdtSettings,
    validation: Option<TrainingData>,
    monitor: Monitor,
    objective: Option<Arc<dyn Objective>>,
    start: Option<Forest>,
    monotone: Vec<(usize, Monotone)>,
}

impl GbdtTrainer {
    /// A trainer with these settings.
    pub fn new(settings: GbdtSettings) -> Self {
        let monitor = Monitor::default();
        let monotone = Vec::new();
        Self { settings, validation: None, monitor, objective: None, start: None, monotone }
    }

    /// Stops early on these rows and keeps the best round. They are never trained on.
    #[must_use]
    pub fn with_validation(mut self, validation: TrainingData) -> Self {
        self.validation = Some(validation);
        self
    }

    /// Reports after each round to `monitor`, which may cancel.
    #[must_use]
    pub fn with_monitor(mut self, monitor: Monitor) -> Self {
        self.monitor = monitor;
        self
    }

    /// Minimises your own loss.
    #[must_use]
    pub fn with_objective(self, objective: impl Objective + 'static) -> Self {
        with_shared_objective(self, Arc::new(objective))
    }

    /// Trains on from `forest`: the new trees are added to a copy of it.
    #[must_use]
    pub fn with_start(mut self, forest: &Forest) -> Self {
        self.start = Some(forest.clone());
        self
    }

    /// Makes the prediction (for two classes, the probability of class 1) monotone in a feature.
    #[must_use]
    pub fn with_monotone(mut self, feature: usize, direction: Monotone) -> Self {
        self.monotone.push((feature, direction));
        self
    }

    /// Trains on a target of numbers.
    pub fn fit_regressor(&self, data: &TrainingData) -> Result<GbdtRegressor> {
        if data.target().class_count().is_some() {
            return Err(Error::new(ErrorKind::Data, "a regressor needs Target::numbers"));
        }
        self.fit(data)?.try_into()
    }

    /// Trains on a target of two or more classes.
    pub fn fit_classifier(&self, data: &TrainingData) -> Result<GbdtClassifier> {
        if data.target().class_count().is_none() {
            return Err(Error::new(ErrorKind::Data, "a classifier needs Target::classes"));
        }
        self.fit(data)?.try_into()
    }

    /// Trains on either kind of target.
    pub fn fit(&self, data: &TrainingData) -> Result<Forest> {
        self.fit_owned(data.clone())
    }

    /// Like [`fit`](Self::fit), but lets go of the features once they are binned, which frees their
    /// memory unless a clone holds them.
    pub fn fit_owned(&self, data: TrainingData) -> Result<Forest> {
        let began = Instant::now();
        let (loss, forest) = self.prepare(&data)?;
        let is_small = data.rows() * data.samples().features() < SMALL_TABLE;
        let train = || self.boost(data, &loss, forest, began);
        if is_small {
            return threads::with_count(1, train)?;
        }
        threads::install(train)
    }

    /// Fails where [`fit`](Self::fit) would before its first round: on a setting, on the target, or
    /// for lack of memory.
    pub fn check(&self, data: &TrainingData) -> Result<()> {
        self.prepare(data).map(drop)
    }

    fn prepare(&self, data: &TrainingData) -> Result<(Loss, Forest)> {
        threads::try_count()?;
        self.settings.check()?;
        let loss = Loss::choose(&self.settings, self.objective.as_ref(), data)?;
        self.check_data(data, &loss)?;
        check_fits(data, self.validation.as_ref(), loss.outputs())?;
        let forest = self.starting_forest(data, &loss)?;
        Ok((loss, forest))
    }

    fn boost(
        &self,
        data: TrainingData,
        loss: &Loss,
        mut forest: Forest,
        began: Instant,
    ) -> Result<Forest> {
        let counted =
            data.weights().map_or(data.rows(), |all| all.iter().filter(|&&w| w > 0.0).count());
        let settings = Resolved::new(&self.settings, counted);
        let features = choose_bins(data.samples(), settings.bins)?;
        let columns = Columns::new(level(), data.samples(), &features)?;
        let scores = Scores::new(&forest, &data)?;
        let data = &without_values(data)?;
        let directions = features.iter().map(|bins| self.direction(bins.feature)).collect();
        let grower = Grower::new(level(), &settings, &features, &columns, directions)?;
        let mut booster =
            Booster::new(&grower, loss, &forest, data, scores, self.validation.as_ref())?;
        let patience = self.settings.patience().unwrap_or(DEFAULT_PATIENCE);
        let mut watch = Watch::new(loss, self.settings.metric(), patience);

        let shares = [settings.row_sample, settings.column_sample, settings.node_column_sample];
        let is_random = settings.random_thresholds || shares.iter().any(|&share| share < 1.0);
        let earlier_rounds = forest.trees() / forest.outputs();
        let mut trees = Vec::new();
        let mut rounds = 0;
        while rounds < settings.rounds {
            let grown = booster.round(mix(settings.seed, (earlier_rounds + rounds) as u64))?;
            if !is_random && grown.iter().all(|tree| tree.splits.is_empty()) {
                break;
            }
            trees.extend(grown);
            rounds += 1;
            let held_out = booster.validation.as_ref().map(|held| (held.data, &held.scores));
            let score = watch.observe(rounds, &forest, (data, &booster.scores), held_out)?;
            self.monitor
                .report(&Progress::new("boosting", rounds, settings.rounds).with_score(score))?;
            let budget = self.settings.time_budget().unwrap_or(f64::INFINITY);
            if watch.is_out_of_patience(rounds) || began.elapsed().as_secs_f64() >= budget {
                break;
            }
        }

        let history = watch.finish(rounds);
        trees.truncate(history.rounds() * loss.outputs());
        let mut warnings = pooling_warnings(&features, settings.bins);
        if trees.iter().all(|tree| tree.splits.is_empty()) {
            warnings.push(no_split_warning(&settings, features.is_empty()));
        }
        let mut used = self.settings.or(&settings.to_settings()).or(&loss.settings());
        if self.validation.is_some() {
            used = used.with_patience(patience);
        }
        forest.extend(trees, history.with_run(used, warnings))?;
        Ok(forest)
    }

    fn direction(&self, feature: usize) -> i8 {
        match self.monotone.iter().rfind(|(constrained, _)| *constrained == feature) {
            Some((_, Monotone::Increasing)) => 1,
            Some((_, Monotone::Decreasing)) => -1,
            None => 0,
        }
    }

    fn check_data(&self, data: &TrainingData, loss: &Loss) -> Result<()> {
        let setting = |message: String| Err(Error::new(ErrorKind::Setting, message));
        if data.rows() > MOST_ROWS {
            let message = format!("boosting takes up to {MOST_ROWS} rows, not {}", data.rows());
            return Err(Error::new(ErrorKind::Limit, message));
        }
        loss.check_range(data.target().values())?;
        for &(feature, _) in &self.monotone {
            let problem = match data.samples().category_counts().get(feature) {
                None => "there is no such feature",
                Some(1..) => "it is categorical, so it has no order",
                Some(0) if loss.outputs() > 1 => "more than two classes have no order",
                Some(0) => continue,
            };
            return setting(format!("feature {feature} cannot be monotone: {problem}"));
        }
        let Some(validation) = &self.validation else {
            let given = [
                ("patience", self.settings.patience().is_some()),
                ("metric", self.settings.metric().is_some()),
            ];
            return match given.iter().find(|(_, is_given)| *is_given) {
                Some((name, _)) => setting(format!("{name} has no effect without validation rows")),
                None => Ok(()),
            };
        };
        let shape = |data: &TrainingData| {
            (data.samples().features(), data.target().class_count(), data.margins().is_some())
        };
        if shape(validation) != shape(data) {
            let message =
                "the validation rows must have the training rows' features, classes and margins";
            return Err(Error::new(ErrorKind::Shape, message));
        }
        loss.check_range(validation.target().values())
            .map_err(|error| error.context("in the validation rows"))
    }

    fn starting_forest(&self, data: &TrainingData, loss: &Loss) -> Result<Forest> {
        let features = data.samples().features();
        let classes = data.target().class_count();
        let link = loss.link(classes.is_some());
        let mut base = loss.start(data)?;
        if link == Link::Softmax && classes.is_none() {
            return Err(Error::new(ErrorKind::Setting, "a regressor cannot have the softmax link"));
        }
        if data.margins().is_some() {
            base.fill(0.0);
        }
        let fresh = Forest::new(features, classes.is_some(), link, base, Vec::new())?;
        let Some(start) = &self.start else { return Ok(fresh) };
        start
            .check_alike(&fresh)
            .map_err(|error| error.context("cannot train on from this model"))?;
        Ok(start.clone())
    }
}

impl std::fmt::Debug for GbdtTrainer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GbdtTrainer").field("settings", &self.settings).finish_non_exhaustive()
    }
}

/// [`GbdtTrainer::with_objective`], for a loss that several trainers share.
pub fn with_shared_objective(
    mut trainer: GbdtTrainer,
    objective: Arc<dyn Objective>,
) -> GbdtTrainer {
    trainer.objective = Some(objective);
    trainer
}

/// The objective's loss on `data`, as early stopping measures it, for row-major `raw_scores`
/// to which its margins are added.
pub fn mean_loss(trainer: &GbdtTrainer, data: &TrainingData, raw_scores: &[f64]) -> Result<f64> {
    let loss = Loss::choose(&trainer.settings, trainer.objective.as_ref(), data)?;
    let rows = data.rows();
    let outputs = loss.outputs();
    if raw_scores.len() != rows * outputs {
        let message = format!("{} raw scores for {rows} rows of {outputs}", raw_scores.len());
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let raw = |at: usize| raw_scores[at] + data.margins().map_or(0.0, |margins| margins[at]);
    Ok(loss.mean(data, 1, |row, output| raw(row * outputs + output)))
}
