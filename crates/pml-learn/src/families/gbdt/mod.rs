//! Gradient-boosted trees. Under `auto`, several unlike boosters are merged into one forest.

mod monotone;
mod outliers;
mod portfolio;
mod serving_cost;
mod settings;

use super::family::{
    BlendLoss, FamilyInfo, FitContext, FitData, FitRequest, Member, ModelFamily, Outcome,
    OutlierProbe, Phase, Portfolio, WarmStart,
};
use crate::models::{forest_estimator, forest_of};
use crate::{Estimator, Summary, json};
use outliers::SquaredErrorProbe;
use pml_frame::FitOptions;
use pml_frame::internal::with_deferred_rounding;
use pml_gbdt::internal::{self, BinnedTrainingData};
use pml_gbdt::{Forest, GbdtClassifier, GbdtRegressor, GbdtSettings, GbdtTrainer, Monotone};
use pml_model::{Registry, Result, Samples, TrainingData};
use pml_tensor::threads;
use portfolio::Booster;
use settings::BoostingSettings;
use std::collections::BTreeMap;

pub(crate) struct Boosting {
    given: BoostingSettings,
    portfolio: Portfolio<Booster>,
    is_validated: bool,
    /// Whether the boosters are those of `auto`, and not just the given settings.
    is_search: bool,
    may_refit: bool,
    seed: u64,
}

/// Rows that are binned once for all boosters.
pub(crate) struct BinnedRows {
    data: BinnedTrainingData,
    constraints: BTreeMap<usize, Monotone>,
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
        needs_two_classes: true,
        has_alike_scores: false,
    };

    /// Binning rounds to `f32` by itself, so trees can read the table's own columns.
    fn feature_options(options: FitOptions) -> FitOptions {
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
        let is_search = request.is_auto && request.is_validated;
        let portfolio = if is_search {
            portfolio::auto(&given.booster, request)
        } else {
            portfolio::as_given(&given.booster, request.seed)
        };
        Ok(Self {
            given: given.clone(),
            portfolio,
            is_validated: request.is_validated,
            is_search,
            may_refit: request.may_refit,
            seed: given.booster.seed().unwrap_or(request.seed),
        })
    }

    fn check(&self, data: &FitData<'_>) -> Result<()> {
        // The one fit on all rows starts with the same checks.
        if !self.is_validated {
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

    fn dataset(&self, data: FitData<'_>) -> Result<BinnedRows> {
        let constraints = self.constraints(&data)?;
        let validation = data.validation.as_ref();
        let data = BinnedTrainingData::new(data.training, validation, &self.given.booster)?;
        Ok(BinnedRows { data, constraints })
    }

    fn fit(&self, booster: &Booster, rows: &BinnedRows, context: &FitContext) -> Result<Forest> {
        let trainer = self
            .trainer(booster.settings.clone(), &rows.constraints)
            .with_monitor(context.monitor.clone());
        with_threads(context, || internal::fit_binned(&trainer, &rows.data))
    }

    /// The trainer bins for itself, so that binning counts towards a time budget, and the trees of
    /// a warm start can score the features first.
    fn fit_once(
        &self,
        booster: &Booster,
        data: FitData<'_>,
        context: &FitContext,
    ) -> Result<Forest> {
        let mut trainer = self
            .trainer(booster.settings.clone(), &self.constraints(&data)?)
            .with_monitor(context.monitor.clone());
        if let Some(validation) = data.validation {
            trainer = trainer.with_validation(validation);
        }
        if let Some(start) = &self.given.start {
            trainer = trainer.with_start(start);
        }
        with_threads(context, || trainer.fit_owned(data.training))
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
        Booster { name: booster.name, settings }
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
                member.candidate.name,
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
