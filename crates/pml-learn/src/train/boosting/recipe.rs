//! Which boosters `auto` tries, by the size of the table.

use super::Boosting;
use crate::train::json;
use pml_gbdt::{Forest, GbdtSettings};
use pml_model::TrainingData;

/// The share of the rows in one hold-out.
pub(super) const HOLD_OUT: f64 = 0.2;
/// More rows take more rounds to fit.
const REFIT_STRETCH: f64 = 1.15;
const MOST_ROUNDS: usize = 2500;
/// Of a time budget, this share goes to the trial, and the rest to the refit.
const TRIAL_TIME: f64 = 0.4;

pub(super) struct Member {
    pub(super) name: &'static str,
    pub(super) settings: GbdtSettings,
}

pub(super) struct Recipe {
    pub(super) members: Vec<Member>,
    /// How many hold-outs to average over.
    pub(super) folds: usize,
    given: GbdtSettings,
}

impl Recipe {
    pub(super) fn new(boosting: &Boosting, data: &TrainingData, refit: bool) -> Self {
        let shared = GbdtSettings::new()
            .with_rounds(MOST_ROUNDS)
            .with_patience(40)
            .with_learning_rate(0.06)
            .with_row_sample(0.8)
            .with_l2(3.0);
        let settings = boosting.settings.or(&shared.with_node_column_sample(0.5));
        let _ = (data, refit, TRIAL_TIME);
        Self {
            members: vec![Member { name: "leaf-wise trees", settings }],
            folds: 3,
            given: boosting.settings.clone(),
        }
    }

    /// The settings for training on all rows what these `trials` trained on a part.
    pub(super) fn for_refit(&self, trials: &[Forest]) -> GbdtSettings {
        let mean = trials.iter().map(|trial| trial.history().rounds()).sum::<usize>() as f64
            / trials.len() as f64;
        let rounds = ((mean * REFIT_STRETCH).ceil() as usize)
            .clamp(1, self.given.rounds().unwrap_or(usize::MAX));
        let mut settings = json::fields(trials[0].history().settings());
        settings.retain(|name, _| !["patience", "metric"].contains(&name.as_str()));
        let settings: GbdtSettings =
            serde_json::from_value(settings.into()).expect("these were settings");
        match self.given.time_budget() {
            Some(seconds) => {
                settings.with_rounds(rounds).with_time_budget(seconds * (1.0 - TRIAL_TIME))
            }
            None => settings.with_rounds(rounds),
        }
    }
}
