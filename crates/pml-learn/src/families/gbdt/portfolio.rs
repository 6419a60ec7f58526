//! Which boosters `auto` tries, by the size of the table.
//!
//! They differ in what they are good at, so that their mean beats the best of them on most
//! tables. Their settings were chosen on the `development` tables of `bench/make_data.py`.

use crate::families::family::{FitRequest, Portfolio};
use pml_gbdt::{Forest, GbdtSettings};
use pml_model::internal::Declared;

/// More rows take more rounds to fit.
const REFIT_ROUNDS_FACTOR: f64 = 1.15;
pub(super) const MAX_ROUNDS: usize = 2500;
/// A table on which shallow trees are still learning after so many rounds wants deep ones.
const MAX_SHALLOW_ROUNDS: usize = 800;
const PATIENCE: usize = 40;
/// Of a time budget, this share goes to the trial, and the rest to the refit.
const TRIAL_TIME_SHARE: f64 = 0.4;
/// A hold-out's loss must fall by this share within the patience for a booster to go on.
const MIN_IMPROVEMENT: f64 = 0.0003;
/// The [`work`] that the trials of all candidates may take in a round. A larger table gets fewer of them,
/// one at a time, so that no table takes much longer than a larger one.
const WORK_BUDGET: usize = 40_000_000;
/// With fewer rounds than this to spend, the learning rate is raised.
const AMPLE_ROUNDS: f64 = 400.0;
const MAX_LEARNING_RATE: f64 = 0.5;
/// From this many classes on, one tree with vector leaves does better than a tree for each.
const MANY_CLASSES: usize = 8;
/// A setting that shapes the trees, or counts them, speaks of a single booster.
const SINGLE_BOOSTER_SETTINGS: [&str; 6] =
    ["leaves", "max_depth", "random_thresholds", "rounds", "symmetric", "time_budget"];

/// One booster to train.
#[derive(Clone)]
pub(crate) struct Booster {
    pub(super) kind: Trees,
    pub(super) settings: GbdtSettings,
}

impl Booster {
    fn new(kind: Trees, settings: GbdtSettings) -> Self {
        Self { kind, settings }
    }
}

/// The kinds of tree that boosters grow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trees {
    AsGiven,
    Symmetric,
    LeafWise,
    Shallow,
    DeepRandom,
    ShallowRandom,
    Large,
    LightlyRegularised,
    UnsampledRandom,
    ColumnSampled,
}

impl Trees {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::AsGiven => "trees",
            Self::Symmetric => "symmetric trees",
            Self::LeafWise => "leaf-wise trees",
            Self::Shallow => "shallow trees",
            Self::DeepRandom => "deep trees with random thresholds",
            Self::ShallowRandom => "shallow trees with random thresholds",
            Self::Large => "large trees",
            Self::LightlyRegularised => "lightly regularised trees",
            Self::UnsampledRandom => "lightly regularised trees with random thresholds",
            Self::ColumnSampled => "trees of half the columns each",
        }
    }
}

/// A given setting that makes `auto` train one booster in place of a blend.
pub(super) fn single_booster_setting(given: &GbdtSettings) -> Option<&'static str> {
    let given = given.given();
    SINGLE_BOOSTER_SETTINGS.into_iter().find(|name| given.contains(name))
}

/// The one booster of the `given` settings.
pub(super) fn as_given(given: &GbdtSettings, seed: u64) -> Portfolio<Booster> {
    let settings = given.or(&GbdtSettings::new().with_seed(seed));
    Portfolio {
        candidates: vec![Booster::new(Trees::AsGiven, settings)],
        max_trials: 1,
        can_bag: false,
    }
}

/// The boosters of `auto`, each under the `given` settings.
pub(super) fn auto(given: &GbdtSettings, request: &FitRequest<'_>) -> Portfolio<Booster> {
    let rows = request.rows;
    let outputs = request.training.target().output_kind().raw_scores();
    let has_vector_leaves = given.vector_leaves().unwrap_or(outputs >= MANY_CLASSES);
    let trees_per_round = if has_vector_leaves { 1 } else { outputs };
    let affordable_fits = (WORK_BUDGET / work(request, trees_per_round)).max(1);
    let leaves = ((rows / trees_per_round).isqrt() / 4).clamp(15, 255);
    let lone_booster = scaled_to(rows, 0.075, 0.5, 10).with_leaves(leaves);
    let mut candidates = diverse_boosters(rows);
    if given.symmetric() == Some(true) {
        candidates = vec![Booster::new(Trees::Symmetric, scaled_to(rows, 0.09, 0.5, 1))];
    } else if single_booster_setting(given).is_some() {
        candidates = vec![Booster::new(Trees::LeafWise, lone_booster)];
    } else if affordable_fits < candidates.len() {
        candidates.retain(|booster| booster.kind != Trees::LeafWise);
        candidates.insert(0, Booster::new(Trees::LeafWise, lone_booster));
        candidates.truncate(affordable_fits);
    }

    let shared = GbdtSettings::new()
        .with_rounds(MAX_ROUNDS)
        .with_patience(PATIENCE)
        .with_min_improvement(MIN_IMPROVEMENT)
        .with_row_sample(0.8)
        .with_l2(3.0)
        .with_one_hot_categories(32);
    let first_seed = given.seed().unwrap_or(request.seed);
    for (booster, offset) in candidates.iter_mut().zip(0..) {
        let seed = first_seed.wrapping_add(offset);
        if has_vector_leaves {
            booster.settings = with_vector_leaves(&booster.settings);
        }
        let own =
            hurried(booster.settings.clone(), given.max_trees().map(|most| most / trees_per_round));
        let mut settings = given.or(&own).or(&shared).with_seed(seed);
        if let Some(seconds) = given.time_budget().filter(|_| request.may_refit) {
            settings = settings.with_time_budget(seconds * TRIAL_TIME_SHARE);
        }
        booster.settings = settings;
    }

    let max_trials = match rows {
        _ if given.time_budget().is_some() => 1,
        ..7500 => 3,
        7500..20_000 => 2,
        _ => 1,
    };
    let max_trials = max_trials.min(affordable_fits / candidates.len()).max(1);
    Portfolio { candidates, max_trials, can_bag: false }
}

/// The time of one booster's round, in that of adding a cell to a histogram.
fn work(request: &FitRequest<'_>, trees_per_round: usize) -> usize {
    /// For its gradient, its place in each node and its score.
    const PER_ROW: usize = 24;
    /// For searching its histogram in each node.
    const PER_FEATURE: usize = 2500;
    /// For each class's gradient, sum and score under vector leaves.
    const PER_VALUE: usize = 12;
    let features = request.training.samples().features();
    let per_tree = request.rows * (features + PER_ROW) + features * PER_FEATURE;
    let outputs = request.training.target().output_kind().raw_scores();
    per_tree * trees_per_round + (outputs - trees_per_round) * request.rows * PER_VALUE
}

/// `settings` for vector leaves. Most classes have little hessian in a leaf, and one tree a round
/// bears larger steps.
fn with_vector_leaves(settings: &GbdtSettings) -> GbdtSettings {
    let rate = (settings.learning_rate_or_default() * 1.5 * 1000.0).round() / 1000.0;
    settings.clone().with_vector_leaves(true).with_l2(0.5).with_learning_rate(rate)
}

/// `settings` with steps large enough to get somewhere in `max_rounds`.
fn hurried(settings: GbdtSettings, max_rounds: Option<usize>) -> GbdtSettings {
    let Some(max_rounds) = max_rounds else { return settings };
    let factor = libm::pow(AMPLE_ROUNDS / max_rounds.max(1) as f64, 0.7).max(1.0);
    let rate = (settings.learning_rate_or_default() * factor).min(MAX_LEARNING_RATE);
    settings.with_learning_rate((rate * 1000.0).round() / 1000.0)
}

fn diverse_boosters(rows: usize) -> Vec<Booster> {
    vec![
        Booster::new(Trees::Symmetric, scaled_to(rows, 0.09, 0.5, 1).with_symmetric(true)),
        Booster::new(
            Trees::DeepRandom,
            scaled_to(rows, 0.12, 0.7, 3).with_leaves(48).with_random_thresholds(true),
        ),
        Booster::new(Trees::LeafWise, scaled_to(rows, 0.09, 0.4, 10).with_leaves(31)),
        Booster::new(
            Trees::ShallowRandom,
            scaled_to(rows, 0.18, 0.5, 3)
                .with_leaves(8)
                .with_random_thresholds(true)
                .with_rounds(MAX_SHALLOW_ROUNDS),
        ),
        Booster::new(
            Trees::Shallow,
            scaled_to(rows, 0.15, 0.4, 5)
                .with_leaves(6)
                .with_max_depth(4)
                .with_rounds(MAX_SHALLOW_ROUNDS),
        ),
    ]
}

/// Settings that suit 5000 rows, adjusted to `rows`.
fn scaled_to(
    rows: usize,
    learning_rate: f64,
    node_column_sample: f64,
    min_leaf_rows: usize,
) -> GbdtSettings {
    // More rows bear larger steps, and would otherwise take very many rounds.
    let rate_factor = libm::pow(rows as f64 / 5000.0, 0.2).clamp(0.7, 1.6);
    GbdtSettings::new()
        .with_learning_rate((learning_rate * rate_factor * 1000.0).round() / 1000.0)
        .with_node_column_sample(node_column_sample)
        .with_min_leaf_rows(min_leaf_rows.min(rows / 20).max(1))
}

pub(super) fn without_early_stopping(settings: GbdtSettings) -> GbdtSettings {
    settings.without_patience().without_min_improvement().without_metric()
}

/// The rounds for training on all rows what these `trials` trained on a part.
pub(super) fn refit_rounds(given: &GbdtSettings, trials: &[Forest]) -> usize {
    let total_rounds: usize = trials.iter().map(|trial| trial.history().rounds()).sum();
    let mean_rounds = total_rounds as f64 / trials.len() as f64;
    let max_rounds = given.rounds().unwrap_or(usize::MAX);
    ((mean_rounds * REFIT_ROUNDS_FACTOR).ceil() as usize).clamp(1, max_rounds)
}

/// The settings for that.
pub(super) fn refit_settings(given: &GbdtSettings, trials: &[Forest]) -> GbdtSettings {
    let tried = trials[0].history().settings().clone();
    let settings = without_early_stopping(tried).with_rounds(refit_rounds(given, trials));
    match given.time_budget() {
        Some(seconds) => settings.with_time_budget(seconds * (1.0 - TRIAL_TIME_SHARE)),
        None => settings,
    }
}
