//! What a user can choose about boosting.

use pml_model::metrics::{Metric, RegressionLoss};
use pml_model::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

/// The built-in losses for regression. Classifiers minimise the log loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RegressionObjective {
    /// Squared error: predicts the mean.
    Squared,
    /// Absolute error: predicts the median.
    Absolute,
    /// Squared within `huber_delta` of the target, absolute beyond.
    Huber,
    /// Pinball loss: predicts the `quantile`.
    Quantile,
    /// For counts, with a log link. Targets must not be negative.
    Poisson,
    /// For positive amounts, with a log link.
    Gamma,
    /// For amounts that are often zero, with a log link. Targets must not be negative.
    Tweedie,
}

pml_model::settings! {
    /// Settings for boosting. Those left out take their defaults when training starts.
    ///
    /// Each has one name: its `with_*` method, its key in JSON and its command-line flag. Where a
    /// pipeline's presets differ, `auto` is its default, and this crate's trainer is like `plain`.
    pub struct GbdtSettings {
        /// The most rounds; a round adds one tree, or one for each of many classes [auto: up to 2500, stopping early; plain: 100]
        rounds, with_rounds: usize,
        /// The share of each tree's correction that is kept [auto: by booster and table size; plain: 0.1]
        learning_rate, with_learning_rate: f64,
        /// The most leaves in a tree, from 2 to 65536 [auto: by booster and table size; plain: 31]
        leaves, with_leaves: usize,
        /// The most splits from the root to a leaf, from 1 to 1024 [auto: by booster; plain: 1024]
        max_depth, with_max_depth: usize,
        /// The most bins for a feature's values, from 2 to 255 [default: 255]
        bins, with_bins: usize,
        /// L1 penalty on leaf values [default: 0]
        l1, with_l1: f64,
        /// L2 penalty on leaf values [auto: 3; plain: 1]
        l2, with_l2: f64,
        /// The gain that a split must exceed [default: 0]
        min_gain, with_min_gain: f64,
        /// The fewest rows in a leaf [auto: by booster; plain: 20, or a twentieth of a smaller table]
        min_leaf_rows, with_min_leaf_rows: usize,
        /// The least sum of hessians in a leaf [default: 0.001]
        min_leaf_hessian, with_min_leaf_hessian: f64,
        /// The largest leaf value before the learning rate applies [default: no limit]
        max_step, with_max_step: f64,
        /// The share of the rows that each round sees [auto: 0.8; plain: 1]
        row_sample, with_row_sample: f64,
        /// The share of the features that each tree sees [default: 1]
        column_sample, with_column_sample: f64,
        /// The share of a tree's features that each split chooses among [auto: by booster; plain: 1]
        node_column_sample, with_node_column_sample: f64,
        /// Try one random threshold of each feature instead of all, for a smoother model [auto: by booster; plain: false]
        random_thresholds, with_random_thresholds: bool,
        /// Split all leaves of a level by one shared rule, down to max_depth (6 if left out), which resists noise [auto: by booster; plain: false]
        symmetric, with_symmetric: bool,
        /// Features with up to this many categories split one from the rest; others split into any two groups [auto: 32; plain: 4]
        one_hot_categories, with_one_hot_categories: usize,
        /// Stop after this many rounds without a better validation score [auto: 40; plain: 50]
        patience, with_patience: usize,
        /// What early stopping watches: rmse, mae, r2, poisson_deviance, gamma_deviance, log_loss, accuracy, auc or average_precision [default: the objective's loss]
        metric, with_metric: Metric,
        /// Stop after this many seconds and keep the trees so far [default: no limit]
        time_budget, with_time_budget: f64,
        /// The regression loss: squared, absolute, huber, quantile, poisson, gamma or tweedie [default: squared]
        objective, with_objective: RegressionObjective,
        /// The quantile that the quantile objective predicts, between 0 and 1 [default: 0.5]
        quantile, with_quantile: f64,
        /// Where the Huber loss turns from squared to absolute [default: the target's median absolute deviation]
        huber_delta, with_huber_delta: f64,
        /// The Tweedie variance power, between 1 and 2 [default: 1.5]
        tweedie_power, with_tweedie_power: f64,
        /// The seed of all sampling [default: 0]
        seed, with_seed: u64,
    }
}

pub(crate) const MAX_LEAVES: usize = 1 << 16;
pub(crate) const MAX_DEPTH: usize = 1024;

impl GbdtSettings {
    /// Fails on a setting that is out of range or would have no effect. Training checks too.
    pub fn check(&self) -> Result<()> {
        let count = |name, value: Option<usize>, least: usize, most: usize| match value {
            Some(value) if !(least..=most).contains(&value) => {
                Err(Error::setting(name, value, &format!("from {least} to {most}")))
            }
            _ => Ok(()),
        };
        count("rounds", self.rounds, 1, 1_000_000)?;
        count("leaves", self.leaves, 2, MAX_LEAVES)?;
        count("max_depth", self.max_depth, 1, MAX_DEPTH)?;
        count("bins", self.bins, 2, 255)?;
        count("min_leaf_rows", self.min_leaf_rows, 1, 1_000_000_000)?;
        count("one_hot_categories", self.one_hot_categories, 0, 255)?;
        count("patience", self.patience, 1, 1_000_000)?;

        type Range = (fn(f64) -> bool, &'static str);
        let share: Range = (|x| x > 0.0 && x <= 1.0, "above 0 and at most 1");
        let positive: Range = (|x| x > 0.0 && x.is_finite(), "finite and above 0");
        let not_negative: Range = (|x| x >= 0.0 && x.is_finite(), "finite and 0 or more");
        let numbers = [
            ("learning_rate", self.learning_rate, share),
            ("l1", self.l1, not_negative),
            ("l2", self.l2, not_negative),
            ("min_gain", self.min_gain, not_negative),
            ("min_leaf_hessian", self.min_leaf_hessian, not_negative),
            ("max_step", self.max_step, positive),
            ("row_sample", self.row_sample, share),
            ("column_sample", self.column_sample, share),
            ("node_column_sample", self.node_column_sample, share),
            ("time_budget", self.time_budget, positive),
            ("quantile", self.quantile, (|x| x > 0.0 && x < 1.0, "between 0 and 1")),
            ("huber_delta", self.huber_delta, positive),
            ("tweedie_power", self.tweedie_power, (|x| x > 1.0 && x < 2.0, "between 1 and 2")),
        ];
        for (name, value, (allowed, must_be)) in numbers {
            if let Some(value) = value.filter(|&value| !allowed(value)) {
                return Err(Error::setting(name, value, must_be));
            }
        }

        if self.symmetric == Some(true) {
            count("max_depth of a symmetric tree", self.max_depth, 1, 12)?;
            let full = 1 << self.max_depth.unwrap_or(6);
            if self.leaves.is_some_and(|leaves| leaves != full)
                || self.random_thresholds == Some(true)
            {
                let message = "symmetric trees take their size from max_depth; leave out leaves and random_thresholds";
                return Err(Error::new(ErrorKind::Setting, message));
            }
        }

        let belonging = [
            ("quantile", self.quantile, RegressionObjective::Quantile, "quantile"),
            ("huber_delta", self.huber_delta, RegressionObjective::Huber, "huber"),
            ("tweedie_power", self.tweedie_power, RegressionObjective::Tweedie, "tweedie"),
        ];
        for (name, value, objective, objective_name) in belonging {
            if value.is_some() && self.objective != Some(objective) {
                let message = format!("{name} has no effect unless objective is {objective_name}");
                return Err(Error::new(ErrorKind::Setting, message));
            }
        }
        Ok(())
    }
}

/// The objective that `settings` name, unless they lack it or its parameter.
pub fn regression_loss(settings: &GbdtSettings) -> Option<RegressionLoss> {
    Some(match settings.objective? {
        RegressionObjective::Squared => RegressionLoss::Squared,
        RegressionObjective::Absolute => RegressionLoss::Absolute,
        RegressionObjective::Huber => RegressionLoss::Huber(settings.huber_delta?),
        RegressionObjective::Quantile => RegressionLoss::Quantile(settings.quantile?),
        RegressionObjective::Poisson => RegressionLoss::Poisson,
        RegressionObjective::Gamma => RegressionLoss::Gamma,
        RegressionObjective::Tweedie => RegressionLoss::Tweedie(settings.tweedie_power?),
    })
}

/// The settings that shape training, with the defaults filled in.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Resolved {
    pub(crate) rounds: usize,
    pub(crate) learning_rate: f64,
    pub(crate) leaves: usize,
    pub(crate) max_depth: usize,
    pub(crate) bins: usize,
    pub(crate) l1: f64,
    pub(crate) l2: f64,
    pub(crate) min_gain: f64,
    pub(crate) min_leaf_rows: usize,
    pub(crate) min_leaf_hessian: f64,
    pub(crate) max_step: Option<f64>,
    pub(crate) row_sample: f64,
    pub(crate) column_sample: f64,
    pub(crate) node_column_sample: f64,
    pub(crate) random_thresholds: bool,
    pub(crate) symmetric: bool,
    pub(crate) one_hot_categories: usize,
    pub(crate) seed: u64,
}

impl Resolved {
    pub(crate) fn new(given: &GbdtSettings, rows: usize) -> Self {
        let symmetric = given.symmetric.unwrap_or(false);
        let max_depth = given.max_depth.unwrap_or(if symmetric { 6 } else { MAX_DEPTH });
        Self {
            rounds: given.rounds.unwrap_or(100),
            learning_rate: given.learning_rate.unwrap_or(0.1),
            leaves: given.leaves.unwrap_or_else(|| if symmetric { 1 << max_depth } else { 31 }),
            max_depth,
            bins: given.bins.unwrap_or(255),
            l1: given.l1.unwrap_or(0.0),
            l2: given.l2.unwrap_or(1.0),
            min_gain: given.min_gain.unwrap_or(0.0),
            min_leaf_rows: given.min_leaf_rows.unwrap_or((rows / 20).clamp(1, 20)),
            min_leaf_hessian: given.min_leaf_hessian.unwrap_or(1e-3),
            max_step: given.max_step,
            row_sample: given.row_sample.unwrap_or(1.0),
            column_sample: given.column_sample.unwrap_or(1.0),
            node_column_sample: given.node_column_sample.unwrap_or(1.0),
            random_thresholds: given.random_thresholds.unwrap_or(false),
            symmetric,
            one_hot_categories: given.one_hot_categories.unwrap_or(4),
            seed: given.seed.unwrap_or(0),
        }
    }

    pub(crate) fn to_settings(&self) -> GbdtSettings {
        let same_names = serde_json::to_value(self).and_then(serde_json::from_value);
        same_names.expect("every resolved setting is a setting")
    }
}
