//! Feed-forward networks: a deep ensemble, whose members differ only in their seeds.

mod architecture;
mod checkpoint;
mod search;
mod settings;
mod target_scale;

pub use settings::MlpSettings;

use super::checks::check_values;
use super::family::{
    FamilyInfo, FitContext, FitData, FitRequest, Member, ModelFamily, Outcome, Phase, Portfolio,
    Streams,
};
use super::rows::FeatureRows;
use crate::{Estimator, Mlp, Summary, json};
use architecture::Architecture;
pub use checkpoint::NetworkCheckpoint;
use pml_frame::{FitOptions, Recipe};
use pml_model::{Error, ErrorKind, OutputKind, Registry, Result, Stateful};
use pml_nn::internal::{with_spool, with_time_limit};
use pml_nn::{Decision, Fitted, Network, Trainer};
use pml_tensor::Rng;
use pml_tensor::internal::hash::mix;
use search::Search;
use std::any::Any;
use target_scale::TargetScale;

pub(crate) struct Networks {
    given: MlpSettings,
    architecture: Architecture,
    scale: TargetScale,
    output_kind: OutputKind,
    seed: u64,
}

/// One network to train.
pub(crate) struct NetworkPlan {
    /// Its place in the ensemble, which decides its seed.
    index: usize,
    /// Without validation rows, the epoch after which it leaves the schedule.
    last_epoch: usize,
    architecture: Architecture,
}

impl ModelFamily for Networks {
    type Settings = MlpSettings;
    type Candidate = NetworkPlan;
    type Dataset = FeatureRows;
    type Model = Fitted;

    const INFO: FamilyInfo = FamilyInfo {
        heading: "Networks",
        registry,
        optional_inputs: &[],
        rounds_to_f32: false,
        streams: Streams::IfNeeded,
        needs_two_classes: false,
        has_alike_scores: true,
        search_share: 0.45,
        search_candidates: 5,
        search_max_rows: usize::MAX,
        tuning_space: r#"{
            "hidden": [[64, 64], [128, 128, 128], [256, 256]],
            "learning_rate": {"min": 0.01, "max": 0.2, "log": true},
            "dropout": {"min": 0, "max": 0.4},
            "weight_decay": {"min": 0.002, "max": 0.1, "log": true}
        }"#,
    };

    fn feature_options(_: &Self::Settings, options: FitOptions) -> FitOptions {
        options.with_recipe(Recipe::Network)
    }

    fn new(given: &MlpSettings, request: &FitRequest<'_>) -> Result<Self> {
        let scale = TargetScale::of(request.training)?;
        if !request.is_validated && (given.patience().is_some() || given.metric().is_some()) {
            let message = "patience and metric need validation rows; give valid, or use the preset \
                           auto on 50 rows or more";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        if request.is_best && (given.members().is_some() || given.checkpoint().is_some()) {
            return Err(Error::new(
                ErrorKind::Setting,
                "the preset best takes no members or checkpoint",
            ));
        }
        Ok(Self {
            given: given.clone(),
            architecture: Architecture::new(given, request),
            scale,
            output_kind: request.training.target().output_kind(),
            seed: request.seed,
        })
    }

    fn check(&self, data: &FitData<'_>) -> Result<()> {
        // The user's own transformers may leave missing values.
        let message = "a network needs numbers that are finite as f32; chain an Imputer or a \
                       scaler to this column's transformer";
        check_values(data, |value| !(value as f32).is_finite(), message)
    }

    fn portfolio(&self) -> Portfolio<NetworkPlan> {
        let members = self.architecture.settings.members_or_default();
        let candidates =
            (0..members).map(|index| NetworkPlan::new(index, self.architecture.clone()));
        Portfolio { candidates: candidates.collect(), max_trials: 1, can_bag: true }
    }

    fn search_candidate(&self, index: usize, best: Option<&NetworkPlan>) -> Option<NetworkPlan> {
        let has_classes = self.output_kind.class_count().is_some();
        let search = Search { given: &self.given, auto: &self.architecture, has_classes };
        let mut rng = Rng::new(self.seed).fork(index as u64);
        let best = best.map(|plan| (&plan.architecture, plan.last_epoch));
        Some(NetworkPlan::new(index, search.architecture(index, best, &mut rng)))
    }

    fn optimism(&self, trials: &[Fitted]) -> f64 {
        let folds = trials.iter().map(|own| (own.history().validation_loss(), kept_epoch(own)));
        let ratio = search::loss_at_common_epoch(&Vec::from_iter(folds));
        // A regression is judged by the root of its loss.
        (if self.output_kind == OutputKind::Number { ratio.sqrt() } else { ratio }) - 1.0
    }

    /// With a standardised target. Spooled rows get theirs as they are read.
    fn dataset(&self, data: FitData<'_>) -> Result<FeatureRows> {
        let rows = FeatureRows::new(data)?;
        Ok(FeatureRows {
            training: self.scale.apply(rows.training)?,
            validation: rows.validation.map(|rows| self.scale.apply(rows)).transpose()?,
            spool: rows.spool,
        })
    }

    fn fit(&self, plan: &NetworkPlan, rows: &FeatureRows, context: &FitContext) -> Result<Fitted> {
        let trainer =
            self.trainer(plan, rows, context.time_limit).with_monitor(context.monitor.clone());
        let model = plan.architecture.model(&rows.training);
        let prefix = match context.phase {
            Phase::Trial => "member",
            Phase::Bagging => "fold",
            Phase::AllRows => "all-rows",
        };
        let name = format!("{prefix}-{}", plan.index + 1);
        let saves = rows.spool.as_ref().is_none_or(|spool| spool.ranks().rank() == 0);
        match NetworkCheckpoint::new(&self.architecture.settings, name, saves) {
            Some(checkpoint) => checkpoint.fit(trainer, &model, &rows.training),
            None => trainer.fit(&model, &rows.training),
        }
    }

    fn stage(&self, phase: Phase) -> &'static str {
        match phase {
            Phase::Trial | Phase::Bagging => "training networks",
            Phase::AllRows => "training on all rows",
        }
    }

    fn max_steps(&self, plan: &NetworkPlan) -> usize {
        plan.architecture.epochs()
    }

    fn refit_candidate(&self, plan: &NetworkPlan, trials: &[Fitted]) -> NetworkPlan {
        let mean = |epochs: fn(&Fitted) -> usize| {
            trials.iter().map(epochs).sum::<usize>().div_ceil(trials.len())
        };
        let mut architecture = plan.architecture.clone();
        // A time limit may have pressed the schedule into fewer epochs.
        if architecture.settings.patience().is_none() {
            architecture.settings =
                architecture.settings.with_epochs(mean(|trial| trial.history().epochs()));
        }
        NetworkPlan { index: plan.index, last_epoch: mean(kept_epoch), architecture }
    }

    fn combine(
        &self,
        members: &[Member<'_, Self>],
        trial: Option<&dyn Estimator>,
    ) -> Result<Box<dyn Estimator>> {
        let networks = members.iter().map(|member| member.model.network().clone()).collect();
        // A refit has no learning curve of its own.
        let history = match trial.and_then(|trial| (trial as &dyn Any).downcast_ref::<Mlp>()) {
            Some(trial) => trial.history().clone(),
            None => members[0].model.history().clone(),
        };
        Ok(Box::new(match self.output_kind {
            OutputKind::Classes(classes) => Mlp::classifier(networks, classes, history),
            _ => Mlp::regressor(networks, self.scale.mean, self.scale.deviation, history),
        }))
    }

    fn describe(&self, members: &[Member<'_, Self>], outcome: Outcome, summary: &mut Summary) {
        if self.output_kind == OutputKind::Number
            && let Some(value) = self.scale.constant()
        {
            summary.warnings.push(format!(
                "the target is {value} in every row, so the networks predict that constant"
            ));
        }
        if let Outcome::TooFewRows { min_rows } = outcome {
            summary.warnings.push(format!(
                "with under {min_rows} rows none are held out, so the networks may overfit"
            ));
        }
        // Where a run kept its state, and whether it was broken off, is no part of the model.
        let settings = members[0]
            .candidate
            .architecture
            .settings
            .clone()
            .without_checkpoint()
            .without_resume();
        summary.settings = json::fields(&settings);
        summary.settings.insert("refit".into(), (outcome == Outcome::Refitted).into());
        summary.choices.push(self.ensemble_in_words(members, outcome));
    }
}

impl NetworkPlan {
    fn new(index: usize, architecture: Architecture) -> Self {
        Self { index, last_epoch: architecture.epochs(), architecture }
    }
}

impl Networks {
    /// A trainer that stops early on the validation rows, or else at the plan's last epoch.
    fn trainer(&self, plan: &NetworkPlan, rows: &FeatureRows, time_limit: Option<f64>) -> Trainer {
        let mut trainer = plan.architecture.trainer().with_seed(mix(self.seed, plan.index as u64));
        if let Some(spool) = &rows.spool {
            let scale = self.scale;
            trainer = with_spool(trainer, spool.clone(), move |window| scale.apply(window));
        }
        if let Some(seconds) = time_limit {
            trainer = with_time_limit(trainer, seconds);
        }
        let Some(validation) = &rows.validation else {
            let last_epoch = plan.last_epoch;
            return trainer.with_callback(move |epoch| {
                let is_done = epoch.history().epochs() >= last_epoch;
                Ok(if is_done { Decision::Stop } else { Decision::Continue })
            });
        };
        if let Some(patience) = self.architecture.settings.patience() {
            trainer = trainer.with_patience(patience);
        }
        if let Some(metric) = self.architecture.settings.metric() {
            trainer = trainer.with_metric(metric);
        }
        trainer.with_validation(validation.clone())
    }

    fn ensemble_in_words(&self, members: &[Member<'_, Self>], outcome: Outcome) -> String {
        let networks = match members.len() {
            1 => "one network".into(),
            count => format!("the mean of {count} networks"),
        };
        let epochs: Vec<String> =
            members.iter().map(|member| kept_epoch(member.model).to_string()).collect();
        let rows = match outcome {
            Outcome::Validated => "not trained on the validation rows",
            Outcome::Bagged => "each trained on all folds but one, with no refit",
            Outcome::Unvalidated | Outcome::TooFewRows { .. } | Outcome::Refitted => {
                "trained on all rows"
            }
        };
        let max_epochs = members[0].candidate.architecture.epochs();
        format!("{networks} after {} of {max_epochs} epochs, {rows}", epochs.join(", "))
    }
}

/// The epoch that a network's weights are from.
fn kept_epoch(fitted: &Fitted) -> usize {
    fitted.history().best_epoch().unwrap_or(fitted.history().epochs())
}

fn registry() -> Registry {
    Network::registry().with::<dyn Estimator, Mlp>(|model| Box::new(model))
}
