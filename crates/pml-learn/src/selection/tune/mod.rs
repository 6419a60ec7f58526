//! Tuning one family: a random search that turns to the neighbourhood of its best trials, and gives up
//! a trial that lags behind the median after any fold.

mod log;
mod space;

pub use log::TuningTrial;

use super::clock::Clock;
use super::features::Featurizer;
use super::run::Run;
use super::shared_folds::{Fold, SharedFolds};
use crate::families::{FamilySettings, FamilyVisitor, FitContext, Member, ModelFamily, Phase};
use crate::models;
use crate::settings::parse_object;
use crate::task::LabeledData;
use log::TrialLog;
use pml_model::internal::column_view;
use pml_model::{Error, ErrorKind, Monitor, Result, TrainingData};
use pml_tensor::Rng;
use pml_tensor::internal::hash::mix;
use serde_json::{Map, Value, json};
use space::Space;
use std::path::Path;

/// These first trials are drawn from the whole space, and after them every third.
const RANDOM_TRIALS: usize = 10;
/// The others are drawn near one of this many best.
const PARENTS: usize = 3;
/// No trial is pruned until this many have got as far.
const MIN_TRIALS_TO_PRUNE: usize = 3;
/// The share of a time budget that the trials take; the rest is for the final model.
const SEARCH_SHARE: f64 = 0.85;

/// A search, apart from its family.
pub(crate) struct Tuning<'a> {
    pub(crate) run: Run<'a>,
    pub(crate) table: &'a LabeledData,
    pub(crate) space: Option<&'a str>,
    pub(crate) trials: usize,
    pub(crate) time_budget: Option<f64>,
    pub(crate) log: Option<&'a Path>,
    /// The settings that do not vary, as JSON.
    pub(crate) fixed: &'a Map<String, Value>,
    /// Told of each trial, those from the log too.
    pub(crate) observer: &'a dyn Fn(usize, &TuningTrial),
}

impl FamilyVisitor for Tuning<'_> {
    type Output = Vec<TuningTrial>;

    fn visit<F: ModelFamily>(self, given: &F::Settings) -> Result<Self::Output> {
        let Self { run, table, .. } = self;
        let clock = Clock::start(self.time_budget);
        let (space, space_json) = self.space_of::<F>(given)?;
        let Some(folds) = SharedFolds::new(run, table)? else {
            return Err(Error::new(
                ErrorKind::Data,
                "there are too few rows to hold any out for tuning",
            ));
        };
        let prepared =
            Featurizer::new::<F>(run.spec, given, table, true)?.prepare(table, run.validation)?;
        let set_up = |settings: &F::Settings| {
            run.set_up::<F>(settings, table, &prepared, folds.protocol, true)
        };
        let datasets = folds.datasets(&set_up(given)?, &prepared)?;

        let texts = [space_json, json!(self.fixed).to_string()];
        let key = search_key(&texts, [Some(&prepared.training), prepared.validation.as_ref()]);
        let (mut log, mut trials) =
            match self.log.map(|path| TrialLog::open(path, key)).transpose()? {
                Some((log, trials)) => (Some(log), trials),
                None => (None, Vec::new()),
            };
        trials.iter().enumerate().for_each(|(index, trial)| (self.observer)(index, trial));
        while trials.len() < self.trials {
            let deadline = best_first(&trials).first().map(|_| SEARCH_SHARE);
            if clock.is_past(deadline) {
                break;
            }
            let drawn = draw(&space, &trials, run.spec.seed());
            let mut settings = given.clone();
            drawn.iter().try_for_each(|(name, value)| settings.set(name, value))?;
            settings.check()?;
            let monitor = clock.monitor(run.monitor, [trials.len(), self.trials], deadline);
            let trial =
                match self.try_on_folds(&set_up(&settings)?, &datasets, &trials, drawn, monitor) {
                    Err(error)
                        if error.kind() == ErrorKind::Cancelled && clock.is_past(deadline) =>
                    {
                        break;
                    }
                    trial => trial?,
                };
            log.as_mut().map(|log| log.append(&trial)).transpose()?;
            (self.observer)(trials.len(), &trial);
            trials.push(trial);
        }
        Ok(trials)
    }
}

/// The settings of the best of the `trials`.
pub(crate) fn best_settings(trials: &[TuningTrial]) -> Map<String, Value> {
    best_first(trials).first().map(|best| best.settings.clone()).unwrap_or_default()
}

impl Tuning<'_> {
    /// The user's space, or else the family's without the `given` settings; and the same as JSON.
    fn space_of<F: ModelFamily>(&self, given: &F::Settings) -> Result<(Space, String)> {
        let mut object = parse_object(self.space.unwrap_or(F::INFO.tuning_space))?;
        for name in given.given() {
            if object.remove(name).is_some() && self.space.is_some() {
                let message = format!("{name} is in the space, and so cannot be given as well");
                return Err(Error::new(ErrorKind::Setting, message));
            }
        }
        let text = json!(object).to_string();
        let space = Space::new(object, &given.specs())?;
        for (name, value) in space.extremes() {
            let mut settings = given.clone();
            let checked = settings.set(name, &value).and_then(|()| settings.check());
            checked.map_err(|error| error.context("in the space"))?;
        }
        Ok((space, text))
    }

    fn try_on_folds<F: ModelFamily>(
        &self,
        family: &F,
        folds: &[Fold<F>],
        earlier: &[TuningTrial],
        settings: Map<String, Value>,
        monitor: Monitor,
    ) -> Result<TuningTrial> {
        let candidate = &family.portfolio().candidates.swap_remove(0);
        let context =
            FitContext { phase: Phase::Trial, monitor, threads_are_busy: false, time_limit: None };
        let mut losses = Vec::new();
        loop {
            let Fold { dataset, validation } = &folds[losses.len()];
            let model = family.fit(candidate, dataset, &context)?;
            let estimator =
                family.combine(&[Member { candidate, model: &model, weight: 1.0 }], None)?;
            let predicted =
                models::predict(&*estimator, validation.samples(), validation.margins())?
                    .to_vec()?;
            let labels = self.run.spec.labels.clone().predicted_by(&*estimator);
            let metric = labels.metrics()[0];
            let loss = labels.loss().score(
                metric,
                validation.target(),
                &predicted,
                validation.weights(),
            )?;
            // JSON has no infinity.
            losses.push(loss.unwrap_or(f64::MAX).min(1e300));
            let is_pruned = losses.len() < folds.len() && lags(&losses, earlier);
            if is_pruned || losses.len() == folds.len() {
                return Ok(TuningTrial { settings, metric, losses, is_pruned });
            }
        }
    }
}

/// Whether `losses` add up to more than those of most `earlier` trials did on the same folds.
fn lags(losses: &[f64], earlier: &[TuningTrial]) -> bool {
    let total: f64 = losses.iter().sum();
    let others = || earlier.iter().filter_map(|trial| trial.losses.get(..losses.len()));
    let better = others().filter(|other| other.iter().sum::<f64>() < total).count();
    others().count() >= MIN_TRIALS_TO_PRUNE && 2 * better > others().count()
}

/// The trials that were not pruned.
fn best_first(trials: &[TuningTrial]) -> Vec<&TuningTrial> {
    let mut finished: Vec<_> = trials.iter().filter(|trial| !trial.is_pruned).collect();
    finished.sort_by(|a, b| a.loss().total_cmp(&b.loss()));
    finished
}

/// The settings of the next trial. They follow from the seed and the trials so far alone, so a search
/// that resumes goes on as it would have.
fn draw(space: &Space, trials: &[TuningTrial], seed: u64) -> Map<String, Value> {
    let mut rng = Rng::new(seed).fork(trials.len() as u64);
    let is_random = trials.len() < RANDOM_TRIALS || trials.len().is_multiple_of(3);
    let best = best_first(trials);
    let parent = best.get(rng.below(PARENTS)).filter(|_| !is_random);
    space.draw(&mut rng, parent.map(|parent| &parent.settings))
}

/// A hash of all that the trials depend on.
fn search_key(texts: &[String], tables: [Option<&TrainingData>; 2]) -> u64 {
    let mut key =
        texts.iter().flat_map(|text| text.bytes()).fold(0, |key, byte| mix(key, byte.into()));
    for data in tables.into_iter().flatten() {
        for feature in 0..data.samples().features() {
            column_view(data.samples(), feature)
                .for_each_stored(0..data.rows(), |_, value| key = mix(key, value.to_bits()));
        }
        let numbers = data.target().values().iter().chain(data.weights().unwrap_or_default());
        key = numbers.fold(key, |key, number| mix(key, number.to_bits()));
    }
    key
}
