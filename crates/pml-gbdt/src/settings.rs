//! What a user can choose about boosting.

use pml_model::internal::Range;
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
        /// The most rounds; a round adds one tree, or one for each of many classes
        rounds: usize {
            default: 100,
            auto: "up to 2500, stopping early",
            range: Range::Counts(1, 1_000_000),
        },
        /// The most trees in the whole model, with those of every class, booster and earlier run
        max_trees: usize { otherwise: "no limit", range: Range::Counts(1, 1_000_000_000), },
        /// The share of each tree's correction that is kept
        learning_rate: f64 {
            default: 0.1,
            auto: "by booster and table size",
            range: Range::Share,
        },
        /// The most leaves in a tree
        leaves: usize {
            default: 31,
            auto: "by booster and table size",
            range: Range::Counts(2, MAX_LEAVES),
        },
        /// The most splits from the root to a leaf
        max_depth: usize {
            default: 1024,
            auto: "by booster",
            range: Range::Counts(1, MAX_DEPTH),
        },
        /// The most bins for a feature's values
        bins: usize { default: 255, range: Range::Counts(2, 255), },
        /// L1 penalty on leaf values
        l1: f64 { default: 0.0, range: Range::NonNegative, },
        /// L2 penalty on leaf values
        l2: f64 { default: 1.0, auto: "3, or 0.5 for vector leaves", range: Range::NonNegative, },
        /// The gain that a split must exceed
        min_gain: f64 { default: 0.0, range: Range::NonNegative, },
        /// The fewest rows in a leaf
        min_leaf_rows: usize {
            otherwise: "20, or a twentieth of a smaller table",
            auto: "by booster",
            range: Range::Counts(1, 1_000_000_000),
        },
        /// The least sum of hessians in a leaf
        min_leaf_hessian: f64 { default: 0.001, range: Range::NonNegative, },
        /// The largest leaf value before the learning rate applies
        max_step: f64 { otherwise: "no limit", range: Range::Positive, },
        /// The share of the rows that each round sees
        row_sample: f64 { default: 1.0, auto: "0.8", range: Range::Share, },
        /// The share of the features that each tree sees
        column_sample: f64 { default: 1.0, range: Range::Share, },
        /// The share of a tree's features that each split chooses among
        node_column_sample: f64 { default: 1.0, auto: "by booster", range: Range::Share, },
        /// Try one random threshold of each feature instead of all, for a smoother model
        random_thresholds: bool { default: false, auto: "by booster", },
        /// Split all leaves of a level by one shared rule, down to max_depth (6 if left out), which resists noise
        symmetric: bool { default: false, auto: "by booster", },
        /// With three or more classes, grow one tree a round with a value for each class in each leaf
        vector_leaves: bool { default: false, auto: "from 8 classes on", },
        /// Features with up to this many categories split one from the rest; others split into any two groups
        one_hot_categories: usize { default: 4, auto: "32", range: Range::Counts(0, 255), },
        /// Stop after this many rounds without a better validation score
        patience: usize { default: 50, auto: "40", range: Range::Counts(1, 1_000_000), },
        /// The share by which a validation score must beat the best so far to count as better
        min_improvement: f64 { default: 0.0, auto: "0.0003", range: Range::NonNegative, },
        /// What early stopping watches: rmse, mae, r2, poisson_deviance, gamma_deviance, log_loss, accuracy, auc, average_precision, ndcg, map or mrr
        metric: Metric { otherwise: "the objective's loss", },
        /// Stop after this many seconds and keep the trees so far
        time_budget: f64 { otherwise: "no limit", range: Range::Positive, },
        /// The regression loss: squared, absolute, huber, quantile, poisson, gamma or tweedie
        objective: RegressionObjective {
            default: RegressionObjective::Squared,
            otherwise: "squared",
        },
        /// The quantile that the quantile objective predicts; a pipeline also takes several, such as 0.05,0.5,0.95
        quantile: f64 { kind: Numbers, default: 0.5, range: Range::Between(0.0, 1.0), },
        /// Where the Huber loss turns from squared to absolute
        huber_delta: f64 {
            otherwise: "the target's median absolute deviation",
            range: Range::Positive,
        },
        /// The Tweedie variance power
        tweedie_power: f64 { default: 1.5, range: Range::Between(1.0, 2.0), },
        /// The seed of all sampling
        seed: u64 { default: 0, },
    }
}

pub(crate) const MAX_LEAVES: usize = 1 << 16;
pub(crate) const MAX_DEPTH: usize = 1024;
const SYMMETRIC_DEPTH: usize = 6;

impl GbdtSettings {
    /// Checks the settings, as training does too.
    ///
    /// # Errors
    /// If a setting is out of range, or would have no effect.
    pub fn check(&self) -> Result<()> {
        self.check_ranges()?;
        if self.symmetric_or_default() {
            self.check_symmetric()?;
        }
        self.check_objective_parameters()
    }

    fn check_symmetric(&self) -> Result<()> {
        let depth = self.max_depth.unwrap_or(SYMMETRIC_DEPTH);
        Range::Counts(1, 12).check("max_depth of a symmetric tree", depth as f64, depth)?;
        let has_other_leaves = self.leaves.is_some_and(|leaves| leaves != 1 << depth);
        if has_other_leaves || self.random_thresholds_or_default() {
            let message = "symmetric trees take their size from max_depth; leave out leaves and random_thresholds";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        Ok(())
    }

    fn check_objective_parameters(&self) -> Result<()> {
        let parameters = [
            ("quantile", self.quantile, RegressionObjective::Quantile, "quantile"),
            ("huber_delta", self.huber_delta, RegressionObjective::Huber, "huber"),
            ("tweedie_power", self.tweedie_power, RegressionObjective::Tweedie, "tweedie"),
        ];
        for (name, value, objective, objective_name) in parameters {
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
#[derive(Clone, Debug)]
pub(crate) struct ResolvedSettings {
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
    pub(crate) vector_leaves: bool,
    pub(crate) one_hot_categories: usize,
    pub(crate) seed: u64,
}

impl ResolvedSettings {
    /// For a table in which this many `rows` have a weight.
    pub(crate) fn new(given: &GbdtSettings, rows: usize) -> Self {
        let symmetric = given.symmetric_or_default();
        let max_depth = if symmetric {
            given.max_depth.unwrap_or(SYMMETRIC_DEPTH)
        } else {
            given.max_depth_or_default()
        };
        Self {
            rounds: given.rounds_or_default(),
            learning_rate: given.learning_rate_or_default(),
            leaves: if symmetric { 1 << max_depth } else { given.leaves_or_default() },
            max_depth,
            bins: given.bins_or_default(),
            l1: given.l1_or_default(),
            l2: given.l2_or_default(),
            min_gain: given.min_gain_or_default(),
            min_leaf_rows: given.min_leaf_rows.unwrap_or((rows / 20).clamp(1, 20)),
            min_leaf_hessian: given.min_leaf_hessian_or_default(),
            max_step: given.max_step,
            row_sample: given.row_sample_or_default(),
            column_sample: given.column_sample_or_default(),
            node_column_sample: given.node_column_sample_or_default(),
            random_thresholds: given.random_thresholds_or_default(),
            symmetric,
            vector_leaves: given.vector_leaves_or_default(),
            one_hot_categories: given.one_hot_categories_or_default(),
            seed: given.seed_or_default(),
        }
    }

    /// These settings for a grower whose histograms count `row_unit` rows as one.
    pub(crate) fn in_row_units(&self, row_unit: usize) -> Self {
        /// Rounding could feign a leaf of fewer.
        const MIN_LEAF_UNITS: usize = 8;
        let min_leaf_rows = match row_unit {
            1 => self.min_leaf_rows,
            _ => self.min_leaf_rows.div_ceil(row_unit).saturating_add(MIN_LEAF_UNITS),
        };
        Self { min_leaf_rows, ..self.clone() }
    }

    pub(crate) fn to_settings(&self) -> GbdtSettings {
        GbdtSettings {
            rounds: Some(self.rounds),
            learning_rate: Some(self.learning_rate),
            leaves: Some(self.leaves),
            max_depth: Some(self.max_depth),
            bins: Some(self.bins),
            l1: Some(self.l1),
            l2: Some(self.l2),
            min_gain: Some(self.min_gain),
            min_leaf_rows: Some(self.min_leaf_rows),
            min_leaf_hessian: Some(self.min_leaf_hessian),
            row_sample: Some(self.row_sample),
            column_sample: Some(self.column_sample),
            node_column_sample: Some(self.node_column_sample),
            random_thresholds: Some(self.random_thresholds),
            symmetric: Some(self.symmetric),
            // Older readers know no such setting, and can load any other model.
            vector_leaves: self.vector_leaves.then_some(true),
            one_hot_categories: Some(self.one_hot_categories),
            seed: Some(self.seed),
            max_step: self.max_step,
            ..GbdtSettings::new()
        }
    }

    /// Whether two rounds on the same gradients may grow different trees.
    pub(crate) fn is_random(&self) -> bool {
        let shares = [self.row_sample, self.column_sample, self.node_column_sample];
        self.random_thresholds || self.vector_leaves || shares.iter().any(|&share| share < 1.0)
    }
}
