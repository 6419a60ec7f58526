//! A training run, from checking its inputs to the finished forest.

use super::binned_tree::BinnedTree;
use super::booster::Booster;
use super::checkpoint::{Checkpoints, RoundLog};
use super::data::BinnedTrainingData;
use super::early_stopping::EarlyStopping;
use super::inputs::{Inputs, with_threads_for};
use super::scores::{RunScores, Scores};
use super::warnings::{no_split_warning, pooling_warnings};
use crate::forest::Forest;
use crate::grow::RunContext;
use crate::labels::Labels;
use crate::model::{Ensemble, History, Link, Method, Tree};
use crate::objective::{Loss, Objective, choose_loss};
use crate::settings::{GbdtSettings, ResolvedSettings};
use pml_model::internal::Declared;
use pml_model::{Error, ErrorKind, Monitor, OutputKind, Progress, Result, TrainingData};
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::simd::level;
use pml_tensor::threads;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Instant;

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
    checkpoints: Option<Checkpoints>,
}

/// What a run settles before it reads a feature.
struct Plan {
    loss: Box<dyn Loss>,
    /// The forest that the run adds its trees to.
    forest: Forest,
    /// The rounds that `max_trees` allows.
    affordable_rounds: usize,
    trees_per_round: usize,
}

impl GbdtTrainer {
    /// A trainer with these settings.
    pub fn new(settings: GbdtSettings) -> Self {
        Self {
            settings,
            validation: None,
            monitor: Monitor::default(),
            objective: None,
            start: None,
            monotone: Vec::new(),
            checkpoints: None,
        }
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

    /// Trains on any kind of target.
    ///
    /// # Errors
    /// As [`Self::check`]; also on an invalid category code, if training diverges, or if the
    /// monitor cancels.
    pub fn fit(&self, data: &TrainingData) -> Result<Forest> {
        self.fit_owned(data.clone())
    }

    /// Like [`fit`](Self::fit), but lets go of the features once they are binned, which frees their
    /// memory unless a clone holds them.
    ///
    /// # Errors
    /// As [`Self::fit`].
    pub fn fit_owned(&self, data: TrainingData) -> Result<Forest> {
        let began = Instant::now();
        let validation = self.validation.as_ref();
        let inputs = Inputs::of(&data, validation);
        let plan = self.plan(inputs)?;
        let cells = inputs.cells;
        with_threads_for(cells, || {
            let scores_of = |data| Scores::of_forest(&plan.forest, data);
            let scores = RunScores {
                training: scores_of(&data)?,
                validation: validation.map(scores_of).transpose()?,
            };
            let binned =
                BinnedTrainingData::bin(data, validation, self.settings.bins_or_default())?;
            self.boost(&binned, plan, scores, began)
        })
    }

    /// Makes the checks that [`fit`](Self::fit) makes before its first round.
    ///
    /// # Errors
    /// If a setting, the target or the validation rows do not suit the run, or memory is lacking.
    pub fn check(&self, data: &TrainingData) -> Result<()> {
        self.plan(Inputs::of(data, self.validation.as_ref())).map(drop)
    }

    fn plan(&self, inputs: Inputs<'_>) -> Result<Plan> {
        threads::try_count()?;
        self.settings.check()?;
        let loss = choose_loss(&self.settings, self.objective.as_ref(), inputs.training)?;
        Inputs::check_row_count(inputs.training.rows())?;
        loss.check_targets(inputs.training.targets())?;
        self.check_monotone(inputs.category_counts, &*loss)?;
        self.check_validation(inputs, &*loss)?;
        inputs.check_memory()?;
        let forest = self.starting_forest(inputs, &*loss)?;
        let trees_per_round = self.trees_per_round(forest.outputs())?;
        let max_trees = self.settings.max_trees().unwrap_or(usize::MAX);
        let affordable_rounds = max_trees.saturating_sub(forest.trees()) / trees_per_round;
        if affordable_rounds == 0 {
            let need = format!("at least {}, to allow one round", forest.trees() + trees_per_round);
            return Err(Error::setting("max_trees", max_trees, &need));
        }
        Ok(Plan { loss, forest, affordable_rounds, trees_per_round })
    }

    fn trees_per_round(&self, outputs: usize) -> Result<usize> {
        match (self.settings.vector_leaves_or_default(), outputs) {
            (false, _) => Ok(outputs),
            (true, 2..) => Ok(1),
            (true, _) => {
                let message = "vector_leaves has no effect without three or more classes";
                Err(Error::new(ErrorKind::Setting, message))
            }
        }
    }

    fn boost(
        &self,
        data: &BinnedTrainingData,
        plan: Plan,
        scores: RunScores,
        began: Instant,
    ) -> Result<Forest> {
        let settings = ResolvedSettings::new(&self.settings, data.labels.view().counted_rows());
        let mappers = &data.dataset.mappers;
        let directions = mappers.iter().map(|mapper| self.direction(mapper.feature)).collect();
        let placement = &data.dataset.placement;
        let resumes = self.checkpoints.as_ref().map(|checkpoints| checkpoints.resumes);
        let describe = || format!("{:?}", (&self.settings, &self.monotone, resumes));
        placement.ranks.check_alike("settings", describe)?;
        let of_grower = settings.in_row_units(placement.row_unit());
        let run = RunContext::new(level(), &of_grower, &data.dataset, directions);
        let booster = Booster::new(&run, &*plan.loss, data, scores)?;
        let open_log = |checkpoints| {
            let unlimited = ResolvedSettings { rounds: 0, ..settings.clone() };
            let fit = (unlimited, plan.loss.settings(), &self.monotone, plan.forest.trees());
            RoundLog::open(
                checkpoints,
                &format!("{fit:?}"),
                booster.training(),
                plan.loss.outputs(),
            )
        };
        let log = self.checkpoints.as_ref().map(open_log).transpose()?;
        let (trees, history) = self.run_rounds(booster, log, &plan, &settings, began)?;

        let mut warnings = pooling_warnings(mappers, settings.bins);
        if has_no_split(&trees) {
            warnings.push(no_split_warning(&settings, mappers.is_empty()));
        }
        let mut used = self.settings.or(&settings.to_settings()).or(&plan.loss.settings());
        if data.validation.is_some() {
            used = used.with_patience(self.settings.patience_or_default());
        }
        let trees: Vec<Tree> = trees.into_iter().map(|tree| tree.finish(mappers)).collect();
        let ensemble = plan.forest.into_ensemble().extended(trees)?;
        let is_ranking = data.labels.view().output_kind() == OutputKind::Ranking;
        let method = if is_ranking { Method::Ranking } else { Method::Boosting };
        Ok(Forest::new(ensemble, history.with_run(used, warnings).with_method(method)))
    }

    /// Boosts until the rounds, the patience or the time run out, and returns the trees to keep.
    fn run_rounds(
        &self,
        mut booster: Booster<'_>,
        mut log: Option<RoundLog>,
        plan: &Plan,
        settings: &ResolvedSettings,
        began: Instant,
    ) -> Result<(Vec<BinnedTree>, History)> {
        let mut stopping = EarlyStopping::new(&*plan.loss, &self.settings);
        let time_budget = self.settings.time_budget().unwrap_or(f64::INFINITY);
        let earlier_rounds = plan.forest.trees() / plan.trees_per_round;
        let mut trees = Vec::new();
        let mut rounds = 0;
        let max_rounds = settings.rounds.min(plan.affordable_rounds);
        while rounds < max_rounds {
            let grown = if let Some(saved) = log.as_mut().and_then(RoundLog::next_saved) {
                saved.iter().for_each(|tree| booster.replay(tree));
                saved
            } else {
                let grown = booster.round(mix(settings.seed, (earlier_rounds + rounds) as u64))?;
                log.as_mut().map_or(Ok(()), |log| log.append(&grown))?;
                grown
            };
            if !settings.is_random() && has_no_split(&grown) {
                break;
            }
            trees.extend(grown);
            rounds += 1;
            let score = stopping.observe(rounds, booster.training(), booster.validation())?;
            let progress = Progress::new("boosting", rounds, max_rounds).with_score(score);
            self.monitor.report(&progress)?;
            let ranks = &booster.training().data.dataset.placement.ranks;
            let is_late = began.elapsed().as_secs_f64() >= time_budget;
            if stopping.is_out_of_patience(rounds)
                || (time_budget.is_finite() && ranks.any(is_late)?)
            {
                break;
            }
        }
        let history = stopping.finish(rounds);
        trees.truncate(history.rounds() * plan.trees_per_round);
        Ok((trees, history))
    }

    /// The feature's monotone direction as a sign, or 0. The last one given holds.
    fn direction(&self, feature: usize) -> i8 {
        match self.monotone.iter().rfind(|(constrained, _)| *constrained == feature) {
            Some((_, Monotone::Increasing)) => 1,
            Some((_, Monotone::Decreasing)) => -1,
            None => 0,
        }
    }

    fn check_monotone(&self, category_counts: &[usize], loss: &dyn Loss) -> Result<()> {
        for &(feature, _) in &self.monotone {
            let problem = match category_counts.get(feature) {
                None => "there is no such feature",
                Some(1..) => "it is categorical, so it has no order",
                Some(0) if loss.outputs() > 1 => "more than two classes have no order",
                Some(0) => continue,
            };
            let message = format!("feature {feature} cannot be monotone: {problem}");
            return Err(Error::new(ErrorKind::Setting, message));
        }
        Ok(())
    }

    fn check_validation(&self, inputs: Inputs<'_>, loss: &dyn Loss) -> Result<()> {
        if let Some(validation) = inputs.validation {
            inputs.check_validation_shape()?;
            let in_range = loss.check_targets(validation.targets());
            return in_range.map_err(|error| error.context("in the validation rows"));
        }
        let given = self.settings.given();
        let mut of_validation = ["patience", "min_improvement", "metric"].into_iter();
        let Some(unused) = of_validation.find(|name| given.contains(name)) else { return Ok(()) };
        let message = format!("{unused} has no effect without validation rows");
        Err(Error::new(ErrorKind::Setting, message))
    }

    fn starting_forest(&self, inputs: Inputs<'_>, loss: &dyn Loss) -> Result<Forest> {
        let labels = inputs.training;
        let is_classifier = matches!(labels.output_kind(), OutputKind::Classes(_));
        let link = loss.link();
        let mut base = loss.init_score(labels)?;
        if link == Link::Softmax && !is_classifier {
            return Err(Error::new(ErrorKind::Setting, "a regressor cannot have the softmax link"));
        }
        if labels.margins.is_some() {
            base.fill(0.0);
        }
        let fresh = Ensemble::new(inputs.features(), is_classifier, link, base, Vec::new())?;
        let Some(start) = &self.start else { return Ok(Forest::new(fresh, History::default())) };
        start
            .ensemble()
            .check_alike(&fresh)
            .map_err(|error| error.context("cannot train on from this model"))?;
        Ok(start.clone())
    }
}

fn has_no_split(trees: &[BinnedTree]) -> bool {
    trees.iter().all(|tree| tree.splits.is_empty())
}

impl std::fmt::Debug for GbdtTrainer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GbdtTrainer").field("settings", &self.settings).finish_non_exhaustive()
    }
}

/// [`GbdtTrainer::fit`] on rows that are binned already, which gives the same forest. It stops
/// early on the validation rows of `data`, if that has any.
///
/// # Errors
/// As [`GbdtTrainer::fit`]; also if `trainer` has other `bins`, or validation rows or a start of
/// its own, which would need the features' values.
pub fn fit_binned(trainer: &GbdtTrainer, data: &BinnedTrainingData) -> Result<Forest> {
    let began = Instant::now();
    if trainer.validation.is_some() || trainer.start.is_some() {
        let message = "a trainer with its own validation rows or start cannot take binned rows";
        return Err(Error::new(ErrorKind::Setting, message));
    }
    let inputs = data.inputs();
    let plan = trainer.plan(inputs)?;
    let bins = trainer.settings.bins_or_default();
    if bins != data.dataset.max_bins {
        let need = format!("{}, as when the rows were binned", data.dataset.max_bins);
        return Err(Error::setting("bins", bins, &need));
    }
    with_threads_for(inputs.cells, || {
        let base = plan.forest.ensemble().base();
        let placement = &data.dataset.placement;
        // Held-out rows are scored with the rest. A metric needs them in one place, so it takes a sample.
        let is_scored_in_place = trainer.settings.metric().is_none()
            && data.streamed.as_ref().is_some_and(|labels| labels.has_held_out_rows);
        let validation = inputs.validation.filter(|_| !is_scored_in_place);
        let scores = RunScores {
            training: Scores::from_fn(placement, base.len(), data.row_labels(), |at, _| base[at])?,
            validation: validation.map(|labels| Scores::constant(base, labels)).transpose()?,
        };
        trainer.boost(data, plan, scores, began)
    })
}

/// [`GbdtTrainer::with_objective`], for a loss that several trainers share.
pub fn with_shared_objective(
    mut trainer: GbdtTrainer,
    objective: Arc<dyn Objective>,
) -> GbdtTrainer {
    trainer.objective = Some(objective);
    trainer
}

/// `trainer`, logging its rounds. Its features must be dense, and its objective built in.
pub fn with_checkpoints(mut trainer: GbdtTrainer, checkpoints: Checkpoints) -> GbdtTrainer {
    trainer.checkpoints = Some(checkpoints);
    trainer
}

/// The objective's loss on `data`, as early stopping measures it, for row-major `raw_scores`
/// to which its margins are added.
///
/// # Errors
/// If the objective does not suit the target, or there is not one score for each row and output.
pub fn mean_loss(trainer: &GbdtTrainer, data: &TrainingData, raw_scores: &[f64]) -> Result<f64> {
    let loss = choose_loss(&trainer.settings, trainer.objective.as_ref(), Labels::of(data))?;
    let rows = data.rows();
    let outputs = loss.outputs();
    if raw_scores.len() != rows * outputs {
        let message = format!("{} raw scores for {rows} rows of {outputs}", raw_scores.len());
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let raw = |at: usize| raw_scores[at] + data.margins().map_or(0.0, |margins| margins[at]);
    Ok(loss.mean(Labels::of(data), |row, output| raw(row * outputs + output)))
}
