//! What a user can choose about a random forest.

use crate::settings::MAX_DEPTH;
use pml_model::internal::Range;
use pml_model::{Result, TrainingData};

/// A single tree is for reading, so it stays this shallow.
const SINGLE_TREE_DEPTH: usize = 4;
/// By default a leaf has at least one row in this many, which bounds the size of the model.
const ROWS_PER_LEAF_ROW: usize = 20_000;

pml_model::settings! {
    /// Settings for a random forest. Those left out take their defaults when training starts.
    pub struct RandomForestSettings {
        /// The number of trees; a single one prints as rules
        trees: usize { default: 100, range: Range::Counts(1, 100_000), },
        /// The most splits from the root to a leaf
        max_depth: usize {
            otherwise: "no limit, or 4 for a single tree",
            range: Range::Counts(1, MAX_DEPTH),
        },
        /// The fewest rows in a leaf
        min_leaf_rows: usize {
            otherwise: "1, and one more for every 20,000 rows",
            range: Range::Counts(1, 1_000_000_000),
        },
        /// The share of the features that each split chooses among
        node_column_sample: f64 {
            otherwise: "the root of their number for classes, and half for numbers; all for a single tree",
            range: Range::Share,
        },
        /// Try one random threshold of each feature instead of all, which makes extra trees
        random_thresholds: bool { default: false, },
        /// Grow each tree on rows drawn with replacement, and score it on the rest
        bootstrap: bool { otherwise: "true, except for extra trees and a single tree", },
        /// The seed of all sampling
        seed: u64 { default: 0, },
    }
}

impl RandomForestSettings {
    /// Checks the settings, as training does too.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn check(&self) -> Result<()> {
        self.check_ranges()
    }

    #[doc(hidden)]
    pub fn bootstrap_or_default(&self) -> bool {
        self.bootstrap
            .unwrap_or(self.trees_or_default() > 1 && !self.random_thresholds_or_default())
    }

    /// These settings, with the defaults that suit `data`.
    pub(super) fn resolved(&self, data: &TrainingData) -> Self {
        let is_single = self.trees_or_default() == 1;
        let features = data.samples().features();
        let share = match data.target().class_count() {
            _ if is_single => 1.0,
            Some(_) => features.isqrt() as f64 / features as f64,
            None => 0.5,
        };
        self.or(&Self {
            trees: Some(self.trees_or_default()),
            max_depth: Some(if is_single { SINGLE_TREE_DEPTH } else { MAX_DEPTH }),
            min_leaf_rows: Some(1 + data.rows() / ROWS_PER_LEAF_ROW),
            node_column_sample: Some(share),
            random_thresholds: Some(false),
            bootstrap: Some(self.bootstrap_or_default()),
            seed: Some(0),
        })
    }
}
