//! The columns that a model takes, and the features that it makes of them.

use super::profile::Profile;
use crate::parse::NullRule;
use crate::parse::convert::Converter;
use crate::transform::{FittedTransformer, Unchanged};
use crate::value::named;
use crate::{Column, ColumnType, DateOrder};
use pml_model::Stateful;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// What a column means to a model, which decides its transformers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// A quantity.
    Number,
    /// One of a set of levels.
    Category,
    /// A date or timestamp. Given to numbers, it reads them as seconds since 1970.
    Date,
    /// Free text.
    Text,
    /// Not used, and not needed for scoring: an identifier, for example.
    Ignored,
}

named!(Role, "the role", Number => "number", Category => "category", Date => "date",
    Text => "text", Ignored => "ignored");

/// The float type to which a feature is rounded, on every path alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Precision {
    /// The usual case.
    F32,
    /// For values that reach 2^24, where an `f32` skips whole numbers, or that are all too small
    /// for one.
    F64,
}

named!(Precision, "the precision", F32 => "f32", F64 => "f64");

impl Precision {
    /// The largest magnitudes that suit an `f32`, besides zero.
    pub(super) const NARROW: std::ops::Range<f64> = 1e-30..16_777_216.0;

    /// For a feature whose largest finite magnitude is `peak`.
    pub(super) fn for_peak(peak: f64) -> Self {
        if peak == 0.0 || Self::NARROW.contains(&peak) { Self::F32 } else { Self::F64 }
    }

    #[inline]
    pub(super) fn round(self, value: f64) -> f64 {
        if self == Self::F32 { f64::from(value as f32) } else { value }
    }
}

/// A fitted transformer and the number of its outputs.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) transformer: Arc<dyn FittedTransformer>,
    pub(super) width: usize,
}

impl From<Box<dyn FittedTransformer>> for Step {
    fn from(transformer: Box<dyn FittedTransformer>) -> Self {
        Self { width: transformer.outputs("").len(), transformer: transformer.into() }
    }
}

/// One column of a model's schema.
#[derive(Clone, Debug)]
pub struct Field {
    pub(super) name: String,
    pub(super) column_type: ColumnType,
    pub(super) role: Role,
    pub(super) date_order: Option<DateOrder>,
    pub(super) had_gaps: bool,
    /// Imported models, and those of the first release, have none.
    pub(super) profile: Option<Profile>,
    pub(super) steps: Vec<Step>,
    /// One for each output of each step.
    pub(super) precisions: Vec<Precision>,
}

impl Field {
    pub(super) fn ignoring(column: &Column) -> Self {
        Self {
            name: column.name().into(),
            column_type: column.column_type(),
            role: Role::Ignored,
            date_order: column.formatting.date_order,
            had_gaps: false,
            profile: None,
            steps: Vec::new(),
            precisions: Vec::new(),
        }
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type as which its cells are read.
    pub fn column_type(&self) -> ColumnType {
        self.column_type
    }

    /// What it means to the model.
    pub fn role(&self) -> Role {
        self.role
    }

    /// `F64` if any of its features is.
    pub fn precision(&self) -> Precision {
        if self.precisions.contains(&Precision::F64) { Precision::F64 } else { Precision::F32 }
    }

    /// The number of features made from it.
    pub fn feature_count(&self) -> usize {
        self.precisions.len()
    }

    pub(super) fn is_used(&self) -> bool {
        self.role != Role::Ignored
    }

    pub(super) fn was_empty(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.is_empty)
    }

    pub(super) fn allows_words(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.allows_words)
    }

    #[inline]
    pub(super) fn is_out_of_range(&self, value: f64) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.is_out_of_range(value))
    }

    pub(super) fn is_unchanged(&self) -> bool {
        matches!(self.steps.as_slice(), [only] if only.transformer.kind() == Unchanged::KIND)
    }

    pub(super) fn converter<'r>(&self, nulls: &'r NullRule) -> Converter<'r> {
        Converter { to: self.column_type, order: self.date_order, nulls }
    }
}

/// One number that a model reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Feature {
    pub(super) name: String,
    pub(super) field: usize,
    pub(super) categories: usize,
    pub(super) precision: Precision,
    pub(super) uses_target: bool,
}

impl Feature {
    /// The column's name, with a suffix where it makes several features: `city:count`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The position in [`Preprocessor::schema`](super::Preprocessor::schema) of the column that it
    /// comes from.
    pub fn field(&self) -> usize {
        self.field
    }

    /// Its number of categories, or 0 for a quantity.
    pub fn category_count(&self) -> usize {
        self.categories
    }

    /// The float type to which it is rounded.
    pub fn precision(&self) -> Precision {
        self.precision
    }
}
