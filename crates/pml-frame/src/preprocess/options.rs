//! The choices in fitting a preprocessor.

use super::Role;
use crate::transform::Transformer;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The kind of model that the features are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Recipe {
    /// Numbers as they are, with their missing values. A category is a code up to 32 levels, and
    /// above 8 levels a target mean and a count.
    #[default]
    Trees,
    /// Every feature finite and within 3, with indicators for missing values. A category is a code
    /// for an embedding up to 1,000 levels, and above 32 a target mean and a count.
    Network,
    /// Numbers in their own units, with the mean and an indicator for missing values. A category is
    /// a code, whatever its levels. A date is its day, with its month, weekday and hour as codes.
    Linear,
    /// For models that measure distances: numbers and dates standardised, with 0 for a missing value. A
    /// category is one-hot up to 64 levels, and above that a standardised target mean.
    Distance,
    /// For models that are read, or count levels: numbers as they are, with their missing values. A
    /// category is a code, whatever its levels. A date is as for [`Linear`](Self::Linear).
    Codes,
}

/// How [`Preprocessor::fit`](super::Preprocessor::fit) treats the columns.
#[derive(Clone, Debug, Default)]
pub struct FitOptions {
    pub(super) recipe: Recipe,
    pub(super) seed: u64,
    pub(super) strict: bool,
    pub(super) time_zone: Option<String>,
    pub(super) defers_rounding: bool,
    pub(super) lacks_target: bool,
    /// What takes the place of TF-IDF for free text.
    pub(super) text: Option<Arc<dyn Transformer>>,
    /// The columns of text to read as numbers, with any other text as a missing value.
    pub(super) numbers_in_text: BTreeSet<String>,
    /// The columns of whole numbers that act as labels.
    pub(super) numeric_labels: BTreeSet<String>,
    pub(super) roles: BTreeMap<String, Role>,
    pub(super) transformers: BTreeMap<String, Vec<Arc<dyn Transformer>>>,
}

impl FitOptions {
    /// The recipe for trees, with every role chosen from the data.
    pub fn new() -> Self {
        Self::default()
    }

    /// The kind of model that the features are for.
    #[must_use]
    pub fn with_recipe(self, recipe: Recipe) -> Self {
        Self { recipe, ..self }
    }

    /// The seed of the target encoders.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Makes it an error to score an unseen category, a value far outside the training range,
    /// another currency, or a time whose offset does not match. By default they are counted.
    #[must_use]
    pub fn with_strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// The time zone, such as `Europe/Berlin`, in which hours and weekdays are taken, and in which
    /// times without an offset are. By default it is that of the table's [`ReadOptions`](crate::ReadOptions).
    #[must_use]
    pub fn with_time_zone(self, name: impl Into<String>) -> Self {
        Self { time_zone: Some(name.into()), ..self }
    }

    /// Gives a column a role, in place of the one that would be chosen.
    #[must_use]
    pub fn with_role(mut self, column: impl Into<String>, role: Role) -> Self {
        self.roles.insert(column.into(), role);
        self
    }

    /// Applies `transformer` to a column, in place of the recipe's. Several for one column work side
    /// by side; a [`Chain`](crate::transform::Chain) puts one after another.
    #[must_use]
    pub fn with_transformer(
        mut self,
        column: impl Into<String>,
        transformer: impl Transformer + 'static,
    ) -> Self {
        self.transformers.entry(column.into()).or_default().push(Arc::new(transformer));
        self
    }
}

/// Leaves plain numbers of the training rows unrounded, which saves a copy of the table.
/// Only for a model that rounds them itself.
pub fn with_deferred_rounding(options: FitOptions) -> FitOptions {
    FitOptions { defers_rounding: true, ..options }
}

/// For a model without a target. The count of a level takes the place of its target mean, and for trees
/// of its code too.
pub fn without_target(options: FitOptions) -> FitOptions {
    FitOptions { lacks_target: true, ..options }
}

/// `options` without the roles and transformers of these `columns`.
pub fn without_columns(mut options: FitOptions, columns: &[String]) -> FitOptions {
    options.roles.retain(|name, _| !columns.contains(name));
    options.transformers.retain(|name, _| !columns.contains(name));
    options
}

/// `options` with `transformer` for every column of free text that has none of its own.
pub fn with_text_transformer(
    options: FitOptions,
    transformer: impl Transformer + 'static,
) -> FitOptions {
    FitOptions { text: Some(Arc::new(transformer)), ..options }
}

/// `options` with the roles that `other` chose, so that a fit on some of its rows chooses alike.
pub fn with_roles_of(options: FitOptions, other: &super::Preprocessor) -> FitOptions {
    let roles = other.schema().iter().map(|field| (field.name.clone(), field.role)).collect();
    let in_text = other.schema().iter().filter(|field| field.allows_words());
    let numbers_in_text = in_text.map(|field| field.name.clone()).collect();
    FitOptions { roles, numbers_in_text, ..options }
}
