//! Training a pipeline's networks: which rows each one learns from, and which it is scored on.

mod members;
mod model;
mod recipe;
mod settings;

pub use model::Mlp;
pub use settings::MlpSettings;

use super::hold_out::{HOLD_OUT, LEAST_ROWS, is_too_small};
use super::problem::{Prepared, Problem, Rows};
use super::trained::{HeldOut, Trained};
use super::{ModelKind, PipelineSettings, PipelineTrainer, Preset, json};
use crate::Estimator;
use members::{Job, Members};
use model::TargetScale;
use pml_frame::internal::with_roles_of;
use pml_frame::{FitOptions, Split, SplitBy};
use pml_model::internal::column_view;
use pml_model::{Error, ErrorKind, Result, TrainingData};
use pml_nn::Fitted;
use pml_tensor::internal::parallel;
use recipe::Recipe;

/// With fewer members, each would miss too many rows if they held out a fold each.
const LEAST_FOLDS: usize = 4;

impl PipelineTrainer {
    /// Applies network `settings` over those given so far, and chooses the model `mlp`.
    #[must_use]
    pub fn with_mlp(mut self, settings: MlpSettings) -> Self {
        self.network = settings.or(&self.network);
        self.with_settings(PipelineSettings::new().with_model(ModelKind::Mlp))
    }

    pub(super) fn train_network(
        &self,
        problem: &Problem,
        rows: &Rows,
        validation: Option<&Rows>,
    ) -> Result<Trained> {
        let options = problem.options.clone().with_recipe(pml_frame::Recipe::Network);
        let whole = problem.prepare(rows, validation, &options)?;
        check_finite(&whole, rows)?;
        let mut summary = whole.summary(problem, rows);
        let is_plain = self.settings.preset() == Some(Preset::Plain);
        let recipe = Recipe::new(&self.network, is_plain, &whole.training);
        let training = Training {
            members: Members { recipe: &recipe, seed: problem.seed(), monitor: &self.monitor },
            scale: TargetScale::of(&whole.training)?,
            problem,
            rows,
        };

        if let Some(value) = training.scale.constant().filter(|_| problem.labels.classes.is_none())
        {
            summary.warnings.push(format!(
                "the target is {value} in every row, so the networks predict that constant"
            ));
        }

        let by = problem.split_by();
        let refit = self.settings.refit();
        let takes_turns =
            refit.is_none() && !matches!(by, SplitBy::Time(_)) && recipe.members() >= LEAST_FOLDS;
        let outcome = if let Some(truth) = validation {
            training.against(whole, truth, HeldOut::GIVEN.into())?
        } else if is_plain || is_too_small(problem, rows) {
            if self.network.patience().is_some() || self.network.metric().is_some() {
                let message = "patience and metric need validation rows; give valid, or use the preset auto on 50 rows or more";
                return Err(Error::new(ErrorKind::Setting, message));
            }
            if !is_plain {
                summary.warnings.push(format!(
                    "with under {LEAST_ROWS} rows none are held out, so the networks may overfit"
                ));
            }
            training.on_all_rows(whole, &vec![recipe.epochs(); recipe.members()])?
        } else {
            // Too few groups for a fold each still allow one hold-out.
            match takes_turns
                .then(|| rows.data.folds(&by, recipe.members(), problem.seed()).ok())
                .flatten()
            {
                Some(folds) => training.in_turns(whole, &folds)?,
                None => training.with_hold_out(whole, options, refit != Some(false))?,
            }
        };

        summary.settings = json::fields(&recipe.settings);
        // Where a run kept its state, and whether it was broken off, is no part of the model.
        summary.settings.retain(|name, _| name != "checkpoint" && name != "resume");
        summary.settings.insert(
            "refit".into(),
            outcome.held_out.as_ref().is_some_and(|held| held.before_refit).into(),
        );
        let epochs: Vec<String> = outcome.epochs.iter().map(usize::to_string).collect();
        let count = epochs.len();
        let epochs = epochs.join(", ");
        let networks =
            if count == 1 { "one network".into() } else { format!("the mean of {count} networks") };
        summary.choices.push(format!(
            "{networks} after {epochs} of {} epochs, {}",
            recipe.epochs(),
            outcome.trained_on
        ));
        let preprocessor = outcome.prepared.fitted.into_preprocessor();
        let estimator = Box::new(outcome.model);
        Ok(Trained { preprocessor, estimator, summary, held_out: outcome.held_out })
    }
}

struct Training<'a> {
    members: Members<'a>,
    scale: TargetScale,
    problem: &'a Problem,
    rows: &'a Rows,
}

struct Outcome {
    prepared: Prepared,
    model: Mlp,
    /// The epoch that each member is from.
    epochs: Vec<usize>,
    trained_on: &'static str,
    held_out: Option<HeldOut>,
}

impl Training<'_> {
    fn model(&self, members: &[Fitted]) -> Mlp {
        let networks = members.iter().map(|member| member.network().clone());
        let mut model = Mlp::new(networks.collect(), self.rows.target.class_count(), self.scale);
        model.history = members[0].history().clone();
        model
    }

    fn outcome(&self, prepared: Prepared, members: &[Fitted], trained_on: &'static str) -> Outcome {
        let epoch =
            |member: &Fitted| member.history().best_epoch().unwrap_or(member.history().epochs());
        let model = self.model(members);
        let epochs = members.iter().map(epoch).collect();
        Outcome { prepared, model, epochs, trained_on, held_out: None }
    }

    /// Trains each member for its number of `epochs`, with nothing held out.
    fn on_all_rows(&self, whole: Prepared, epochs: &[usize]) -> Result<Outcome> {
        let training = self.scale.apply(&whole.training)?;
        let job = |member: usize| {
            Ok(Job {
                training: training.clone(),
                validation: None,
                last_epoch: Some(epochs[member]),
            })
        };
        Ok(self.outcome(
            whole,
            &self.members.fit("all-rows", "training on all rows", job)?,
            "trained on all rows",
        ))
    }

    /// Trains every member on the same rows, and keeps its best epoch on those of `truth`.
    fn against(&self, prepared: Prepared, truth: &Rows, source: String) -> Result<Outcome> {
        let validation = prepared.validation.clone().expect("prepared with validation rows");
        let training = self.scale.apply(&prepared.training)?;
        let scaled = self.scale.apply(&validation)?;
        let job = Job { training, validation: Some(scaled), last_epoch: None };
        let members = self.members.fit("member", "training networks", |_| Ok(job.clone()))?;
        let outcome = self.outcome(prepared, &members, "not trained on the validation rows");
        let predicted = outcome.model.predict(validation.samples())?.to_vec()?;
        Ok(Outcome {
            held_out: Some(HeldOut { source, ..HeldOut::given(truth, predicted) }),
            ..outcome
        })
    }

    fn with_hold_out(&self, whole: Prepared, options: FitOptions, refit: bool) -> Result<Outcome> {
        let split =
            self.rows.data.split(&self.problem.split_by(), HOLD_OUT, self.problem.seed())?;
        let training = self.rows.take(split.train())?;
        let truth = self.rows.take(split.valid())?;
        let part = self.problem.prepare(
            &training,
            Some(&truth),
            &with_roles_of(options, whole.fitted.preprocessor()),
        )?;
        let trial = self.against(part, &truth, format!("held out {}", self.split_in_words()))?;
        if !refit {
            return Ok(trial);
        }
        let held_out = trial.held_out.map(|held_out| HeldOut { before_refit: true, ..held_out });
        let mut outcome = self.on_all_rows(whole, &trial.epochs)?;
        outcome.model.history = trial.model.history;
        Ok(Outcome { held_out, ..outcome })
    }

    /// Each member holds out another fold, so together they learn from every row without a refit.
    fn in_turns(&self, whole: Prepared, folds: &[Split]) -> Result<Outcome> {
        let all = self.scale.apply(&whole.training)?;
        let job = |member: usize| {
            let training = take(&all, folds[member].train())?;
            let validation = take(&all, folds[member].valid())?;
            Ok(Job { training, validation: Some(validation), last_epoch: None })
        };
        let members = self.members.fit("fold", "training networks", job)?;
        let mut rows = Vec::new();
        let mut predicted = Vec::new();
        for (member, fold) in members.chunks(1).zip(folds) {
            predicted.extend(
                self.model(member).predict(&all.samples().take(fold.valid())?)?.to_vec::<f64>()?,
            );
            rows.push(self.rows.take(fold.valid())?);
        }
        let source = format!(
            "held out {} in {} folds, each scored by one network alone",
            self.split_in_words(),
            folds.len()
        );
        let held_out = Some(HeldOut { rows, predicted, source, before_refit: false });
        Ok(Outcome {
            held_out,
            ..self.outcome(whole, &members, "each trained on all folds but one, with no refit")
        })
    }

    fn split_in_words(&self) -> String {
        match self.problem.split_by() {
            SplitBy::Time(column) => format!("as the latest by {column}"),
            SplitBy::Group(column) => format!("in whole groups of {column}"),
            _ => "at random".into(),
        }
    }
}

/// The user's own transformers may leave gaps. A network would name them by feature and fold.
fn check_finite(prepared: &Prepared, rows: &Rows) -> Result<()> {
    let samples = prepared.training.samples();
    let features = prepared.fitted.preprocessor().features();
    let gaps =
        parallel::map(samples.rows() * features.len() > 1 << 18, 0..features.len(), |feature| {
            let column = column_view(samples, feature);
            (0..samples.rows()).find(|&row| !(column.get(row) as f32).is_finite())
        });
    let Some((row, feature)) =
        gaps.into_iter().zip(features).find_map(|(row, feature)| Some((row?, feature)))
    else {
        return Ok(());
    };
    let message = "a network needs numbers that are finite as f32; chain an Imputer or a scaler to \
                   this column's transformer";
    Err(rows.data.locate(
        Error::new(ErrorKind::Data, message).at_row(row as u64 + 1).in_column(feature.name()),
    ))
}

fn take(data: &TrainingData, rows: &[usize]) -> Result<TrainingData> {
    let part = TrainingData::new(data.samples().take(rows)?, data.target().take(rows)?)?;
    let Some(weights) = data.weights() else { return Ok(part) };
    let weighted = part.with_weights(rows.iter().map(|&row| weights[row]).collect());
    weighted.map_err(|error| {
        error.context("too few rows have weight to hold some out; use the preset plain")
    })
}
