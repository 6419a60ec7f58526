//! Gradient-boosted trees. Under `auto`, several unlike boosters are merged into one forest.

mod monotone;
mod outliers;
mod portfolio;
mod search;
mod serving_cost;
mod settings;
mod trend;

use super::family::{
    BlendLoss, FamilyInfo, FitContext, FitData, FitRequest, Member, ModelFamily, Outcome,
    OutlierProbe, Phase, Portfolio, Streams, WarmStart,
};
use crate::models::{forest_estimator, forest_of};
use crate::{Estimator, Summary, json};
use outliers::SquaredErrorProbe;
use pml_frame::FitOptions;
use pml_frame::internal::with_deferred_rounding;
use pml_gbdt::internal::{self, BinnedTrainingData, StreamedBinning};
use pml_gbdt::{Forest, GbdtClassifier, GbdtRegressor, GbdtSettings, GbdtTrainer, Monotone};
use pml_model::{OutputKind, Registry, Result, Samples, TrainingData};
use pml_tensor::threads;
use portfolio::Booster;
use search::Search;
use settings::BoostingSettings;
use std::collections::BTreeMap;
use trend::Line;

pub(crate) struct Boosting {
    given: BoostingSettings,
    portfolio: Portfolio<Booster>,
    is_validated: bool,
    /// Whether the table is large, so that reading it all takes long.
    is_sampled: bool,
    /// Whether the boosters are those of `auto`, and not just the given settings.
    is_search: bool,
    may_refit: bool,
    seed: u64,
    /// Only under the preset `best`.
    search: Option<Search>,
    /// The column along which the target trends, if the trees are to follow that.
    trend_column: Option<String>,
}

/// Rows that are binned once for all boosters.
pub(crate) struct BinnedRows {
    data: BinnedTrainingData,
    constraints: BTreeMap<usize, Monotone>,
    line: Option<Line>,
}

impl ModelFamily for Boosting {
    type Settings = BoostingSettings;
    type Candidate = Booster;
    type Dataset = BinnedRows;
    type Model = Forest;

    const INFO: FamilyInfo = FamilyInfo {
        heading: "Boosting",
        registry,
        optional_inputs: &["margin", "start"],
        rounds_to_f32: true,
        streams: Streams::Always,
        needs_two_classes: true,
        has_alike_scores: false,
        search_share: 0.5,
        search_candidates: 12,
        search_max_rows: usize::MAX,
        tuning_space: r#"{
            "learning_rate": {"min": 0.02, "max": 0.15, "log": true},
            "leaves": {"min": 4, "max": 200, "log": true},
            "min_leaf_rows": {"min": 1, "max": 60, "log": true},
            "l2": {"min": 0.1, "max": 50, "log": true},
            "row_sample": {"min": 0.5, "max": 1},
            "node_column_sample": {"min": 0.15, "max": 1},
            "random_thresholds": [false, true]
        }"#,
    };

    /// Binning rounds to `f32` by itself, so trees can read the table's own columns.
    fn feature_options(_: &Self::Settings, options: FitOptions) -> FitOptions {
        with_deferred_rounding(options)
    }

    fn outlier_probe(settings: &BoostingSettings) -> Option<&'static dyn OutlierProbe> {
        settings.has_squared_loss().then_some(&SquaredErrorProbe)
    }

    fn warm_start(
        settings: &BoostingSettings,
        earlier: &dyn Estimator,
        summary: &Summary,
    ) -> Result<WarmStart<BoostingSettings>> {
        settings.warm_start(earlier, summary)
    }

    fn new(given: &BoostingSettings, request: &FitRequest<'_>) -> Result<Self> {
        let mut given = given.clone();
        if request.is_best {
            given.check_for_best()?;
        } else if let Some(seconds) = request.time_budget {
            given.booster = given.booster.with_time_budget(seconds);
        }
        given.share_limits();
        let is_search = request.is_auto && request.is_validated;
        let may_trend = is_search
            && given.has_squared_loss()
            && given.monotone.is_empty()
            && request.training.margins().is_none()
            && request.training.target().output_kind() == OutputKind::Number;
        let trend_column = request.time_column.filter(|column| {
            may_trend && trend::carries_on(request.preprocessor, request.training, column)
        });
        let may_link = given.booster.objective().is_none() && trend_column.is_none();
        let portfolio = if is_search {
            portfolio::auto(&given.booster, request)
        } else {
            portfolio::as_given(&given.booster, request.seed)
        };
        Ok(Self {
            search: request.is_best.then(|| Search::new(&given.booster, request, may_link)),
            trend_column: trend_column.map(String::from),
            portfolio,
            is_validated: request.is_validated,
            is_sampled: request.rows > request.training.rows(),
            is_search,
            may_refit: request.may_refit,
            seed: given.booster.seed().unwrap_or(request.seed),
            given,
        })
    }

    fn check(&self, data: &FitData<'_>) -> Result<()> {
        // The one fit on all rows starts with the same checks.
        if !self.is_validated && !self.is_sampled {
            return Ok(());
        }
        let settings = portfolio::without_early_stopping(self.given.booster.clone());
        let mut trainer = self.trainer(settings, &self.constraints(data)?);
        if let Some(validation) = &data.validation {
            trainer = trainer.with_validation(validation.clone());
        }
        trainer.check(&data.training)
    }

    fn portfolio(&self) -> Portfolio<Booster> {
        self.portfolio.clone()
    }

    fn search_candidate(&self, index: usize, best: Option<&Booster>) -> Option<Booster> {
        Some(self.search.as_ref()?.booster(index, best, self.seed))
    }

    fn dataset(&self, mut data: FitData<'_>) -> Result<BinnedRows> {
        let line = self.take_trend(&mut data)?;
        let constraints = self.constraints(&data)?;
        let validation = data.validation.as_ref();
        let settings = &self.given.booster;
        let Some(all_rows) = data.all_rows else {
            let data = BinnedTrainingData::new(data.training, validation, settings)?;
            return Ok(BinnedRows { data, constraints, line });
        };
        let mut binning = StreamedBinning::new(&data.training, all_rows.shard(), settings)?;
        drop(data.training);
        all_rows.for_each(&mut |mut batch| {
            batch.margins = line.map(|line| line.values(&batch.samples)).or(batch.margins);
            binning.push(&batch);
            Ok(())
        })?;
        Ok(BinnedRows { data: binning.finish(validation)?, constraints, line })
    }

    fn fit(&self, booster: &Booster, rows: &BinnedRows, context: &FitContext) -> Result<Forest> {
        let mut settings = booster.settings.clone();
        if let Some(seconds) = context.time_limit {
            settings = settings.with_time_budget(seconds);
        }
        let trainer =
            self.trainer(settings, &rows.constraints).with_monitor(context.monitor.clone());
        with_line(with_threads(context, || internal::fit_binned(&trainer, &rows.data))?, rows.line)
    }

    /// The trainer bins for itself, so that binning counts towards a time budget, and the trees of
    /// a warm start can score the features first.
    fn fit_once(
        &self,
        booster: &Booster,
        mut data: FitData<'_>,
        context: &FitContext,
    ) -> Result<Forest> {
        let line = self.take_trend(&mut data)?;
        let mut trainer = self
            .trainer(booster.settings.clone(), &self.constraints(&data)?)
            .with_monitor(context.monitor.clone());
        if let Some(validation) = data.validation {
            trainer = trainer.with_validation(validation);
        }
        if let Some(start) = &self.given.start {
            trainer = trainer.with_start(start);
        }
        with_line(with_threads(context, || trainer.fit_owned(data.training))?, line)
    }

    fn stage(&self, phase: Phase) -> &'static str {
        match phase {
            _ if !self.is_search => "boosting",
            Phase::Trial | Phase::Bagging => "trying trees on held-out rows",
            Phase::AllRows => "training on all rows",
        }
    }

    fn max_steps(&self, booster: &Booster) -> usize {
        booster.settings.rounds_or_default()
    }

    fn skipped_steps(&self, booster: &Booster, forest: &Forest) -> usize {
        let rounds_run = forest.history().rounds() + booster.settings.patience().unwrap_or(0);
        self.max_steps(booster).saturating_sub(rounds_run)
    }

    fn blend_loss(&self) -> Option<&dyn BlendLoss<Forest>> {
        Some(self)
    }

    fn refit_candidate(&self, booster: &Booster, trials: &[Forest]) -> Booster {
        let settings = portfolio::refit_settings(&self.given.booster, trials);
        Booster { kind: booster.kind, settings }
    }

    fn combine(
        &self,
        members: &[Member<'_, Self>],
        trial: Option<&dyn Estimator>,
    ) -> Result<Box<dyn Estimator>> {
        if !self.is_search {
            return forest_estimator(members[0].model.clone());
        }
        let parts: Vec<_> = members.iter().map(|member| (member.weight, member.model)).collect();
        let mut forest = internal::blend(&parts)?;
        // A refit has no learning curve of its own.
        if let Some(trial) = trial.and_then(forest_of) {
            forest = internal::with_history(forest, trial.history().clone());
        }
        forest_estimator(forest)
    }

    fn describe(&self, members: &[Member<'_, Self>], outcome: Outcome, summary: &mut Summary) {
        // Of equal weights, the first counts.
        let heaviest = members.iter().rev().max_by(|a, b| a.weight.total_cmp(&b.weight));
        let forest = heaviest.expect("an ensemble has a member").model;
        summary.warnings.extend_from_slice(forest.history().warnings());
        summary.settings = self.given.used_by(forest);
        if let Outcome::TooFewRows { min_rows } = outcome {
            summary.choices.push(format!(
                "with under {min_rows} rows none are held out, so there is no validation score"
            ));
        }
        if let Some(column) = &self.trend_column {
            summary.choices.push(format!("a straight line along {column} under the trees, since the target's trend carries on"));
        }
        if self.is_search {
            summary.settings.insert("refit".into(), (outcome == Outcome::Refitted).into());
            summary.settings.insert("seed".into(), self.seed.into());
            self.describe_blend(members, summary);
        }
    }
}

impl BlendLoss<Forest> for Boosting {
    fn raw_scores(&self, forest: &Forest, samples: &Samples) -> Result<Vec<f64>> {
        forest.raw_scores(samples)?.to_vec()
    }

    fn mean_loss(&self, data: &TrainingData, raw_scores: &[f64]) -> Result<f64> {
        let loss_evaluator = self.trainer(self.given.booster.clone(), &BTreeMap::new());
        internal::mean_loss(&loss_evaluator, data, raw_scores)
    }

    fn size_penalty(&self, members: &[&[Forest]]) -> Option<f64> {
        serving_cost::penalty(&self.given.booster, members, self.may_refit)
    }
}

impl Boosting {
    fn take_trend(&self, data: &mut FitData<'_>) -> Result<Option<Line>> {
        self.trend_column.as_ref().map_or(Ok(None), |column| Line::take_from(data, column))
    }

    /// The direction of each constrained feature of `data`.
    fn constraints(&self, data: &FitData<'_>) -> Result<BTreeMap<usize, Monotone>> {
        let output_kind = data.training.target().output_kind();
        monotone::by_feature(&self.given.monotone, data.preprocessor, output_kind)
    }

    /// A trainer with the user's objective and the `constraints`.
    fn trainer(
        &self,
        settings: GbdtSettings,
        constraints: &BTreeMap<usize, Monotone>,
    ) -> GbdtTrainer {
        let mut trainer = GbdtTrainer::new(settings);
        if let Some(objective) = &self.given.custom_objective {
            trainer = internal::with_shared_objective(trainer, objective.clone());
        }
        trainer = self.given.checkpoints().into_iter().fold(trainer, internal::with_checkpoints);
        for (&feature, &direction) in constraints {
            trainer = trainer.with_monotone(feature, direction);
        }
        trainer
    }

    fn describe_blend(&self, members: &[Member<'_, Self>], summary: &mut Summary) {
        let mut blend = Vec::new();
        for member in members {
            let history = member.model.history();
            summary.choices.push(format!(
                "{:.0}% {}: {} rounds at rate {}",
                100.0 * member.weight,
                member.candidate.kind.name(),
                history.rounds(),
                history.settings().learning_rate().unwrap_or_default()
            ));
            let mut settings = json::fields(history.settings());
            settings.insert("share".into(), member.weight.into());
            blend.push(settings);
        }
        if blend.len() > 1 {
            summary.settings.insert("blend".into(), blend.into());
        }
        if let Some(name) = portfolio::single_booster_setting(&self.given.booster) {
            summary.choices.push(format!(
                "one booster and no blend, since {name} was given; leaving it out is often more accurate"
            ));
        }
    }
}

fn with_line(forest: Forest, line: Option<Line>) -> Result<Forest> {
    match line {
        Some(line) => internal::with_trend(&forest, line.level, line.trend),
        None => Ok(forest),
    }
}

/// With enough boosters to go round, a thread each is quicker than sharing every tree.
fn with_threads(
    context: &FitContext,
    fit: impl FnOnce() -> Result<Forest> + Send,
) -> Result<Forest> {
    if context.threads_are_busy { threads::with_count(1, fit)? } else { fit() }
}

fn registry() -> Registry {
    Registry::new()
        .with::<dyn Estimator, GbdtRegressor>(|model| Box::new(model))
        .with::<dyn Estimator, GbdtClassifier>(|model| Box::new(model))
}
