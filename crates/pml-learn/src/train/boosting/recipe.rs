//! Which boosters `auto` tries, by the size of the table.
//!
//! They differ in what they are good at, so that their mean beats the best of them on most
//! tables. Their settings were chosen on the `development` tables of `bench/make_data.py`.

use crate::train::json;
use pml_gbdt::{Forest, GbdtSettings};
use pml_model::TrainingData;

/// More rows take more rounds to fit.
const REFIT_STRETCH: f64 = 1.15;
const MOST_ROUNDS: usize = 2500;
const PATIENCE: usize = 40;
/// Of a time budget, this share goes to the trial, and the rest to the refit.
const TRIAL_TIME: f64 = 0.4;
/// From this many rows times features times trees a round, a blend costs more than it gains.
const LARGE_TABLE: usize = 10_000_000;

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
    pub(super) fn new(given: &GbdtSettings, data: &TrainingData, seed: u64, refit: bool) -> Self {
        let rows = data.rows();
        let outputs = data.target().class_count().filter(|&classes| classes > 2).unwrap_or(1);
        let is_large = rows * data.samples().features() * outputs >= LARGE_TABLE;
        // More rows bear larger steps, and would otherwise take very many rounds.
        let pace = libm::pow(rows as f64 / 5000.0, 0.2).clamp(0.8, 2.0);
        let shape = |rate: f64, columns: f64, leaf_rows: usize| {
            let settings =
                GbdtSettings::new().with_learning_rate((rate * pace * 1000.0).round() / 1000.0);
            settings
                .with_node_column_sample(columns)
                .with_min_leaf_rows(leaf_rows.min(rows / 20).max(1))
        };
        // A flag that shapes the trees, or counts them, speaks of a single booster.
        let is_shaped = given.leaves().or(given.max_depth()).or(given.rounds()).is_some()
            || given.symmetric().or(given.random_thresholds()).is_some()
            || given.time_budget().is_some();
        let shapes = if given.symmetric() == Some(true) {
            vec![("symmetric trees", shape(0.06, 0.5, 1))]
        } else if is_shaped || is_large {
            let leaves = ((rows / outputs).isqrt() / 4).clamp(15, 255);
            vec![("leaf-wise trees", shape(0.06, 0.5, 10).with_leaves(leaves))]
        } else {
            vec![
                ("symmetric trees", shape(0.06, 0.5, 1).with_symmetric(true)),
                (
                    "deep trees with random thresholds",
                    shape(0.08, 0.7, 3).with_leaves(48).with_random_thresholds(true),
                ),
                ("leaf-wise trees", shape(0.06, 0.4, 10).with_leaves(31)),
                (
                    "shallow trees with random thresholds",
                    shape(0.12, 0.5, 3).with_leaves(8).with_random_thresholds(true),
                ),
                ("shallow trees", shape(0.1, 0.4, 5).with_leaves(6).with_max_depth(4)),
            ]
        };
        let shared = GbdtSettings::new().with_rounds(MOST_ROUNDS).with_patience(PATIENCE);
        let shared = shared.with_row_sample(0.8).with_l2(3.0).with_one_hot_categories(32);
        let member = |((name, shape), offset): ((_, GbdtSettings), u64)| {
            let settings = given
                .or(&shape)
                .or(&shared)
                .with_seed(given.seed().unwrap_or(seed).wrapping_add(offset));
            let budget = given.time_budget().filter(|_| refit).map(|seconds| seconds * TRIAL_TIME);
            Member {
                name,
                settings: budget.into_iter().fold(settings, GbdtSettings::with_time_budget),
            }
        };
        let folds = match rows {
            _ if is_large || given.time_budget().is_some() => 1,
            ..7500 => 3,
            7500..20_000 => 2,
            _ => 1,
        };
        Self {
            members: shapes.into_iter().zip(0..).map(member).collect(),
            folds,
            given: given.clone(),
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
        let budget = self.given.time_budget().map(|seconds| seconds * (1.0 - TRIAL_TIME));
        budget.into_iter().fold(settings.with_rounds(rounds), GbdtSettings::with_time_budget)
    }
}
