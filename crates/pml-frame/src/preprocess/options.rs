//! The choices in fitting a preprocessor.

use super::Role;
use crate::transform::Transformer;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The kind of model that the features are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Recipe {
    /// Numbers as they are, with their gaps. A category is a code up to 32 levels, and above 8
    /// levels a target mean and a count.
    #[default]
    Trees,
    /// Every feature finite and within 3, with indicators for gaps. A category is a code for an
    /// embedding up to 1,000 levels, and above 32 a target mean and a count.
    Network,
}

/// How [`Preprocessor::fit`](super::Preprocessor::fit) treats the columns.
#[derive(Clone, Debug, Default)]
pub struct FitOptions {
    pub(super) recipe: Recipe,
    pub(super) seed: u64,
    pub(super) strict: bool,
    pub(super) defers_rounding: bool,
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

    /// Makes an unseen category an error when scoring. By default it is tolerated and counted.
    #[must_use]
    pub fn with_strict(self, strict: bool) -> Self {
        Self { strict, ..self }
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

/// `options` with the roles that `other` chose, so that a fit on some of its rows chooses alike.
pub fn with_roles_of(options: FitOptions, other: &super::Preprocessor) -> FitOptions {
    let roles = other.schema().iter().map(|field| (field.name.clone(), field.role)).collect();
    FitOptions { roles, ..options }
}
