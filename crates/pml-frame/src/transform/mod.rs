//! Transformers, which learn from one column and turn each of its cells into numbers.
//!
//! A [`Transformer`] holds settings. Fitting it gives a [`FittedTransformer`], which is immutable and
//! [`Stateful`]. [`FitOptions::with_transformer`](crate::FitOptions::with_transformer)
//! applies one to a column; your own types work the same way, and load through a [`Registry`].

pub(crate) mod by_name;
mod chain;
mod dates;
mod empty_level;
mod encode;
mod impute;
mod input;
mod ngrams;
mod quantile;
pub(crate) mod scale;
mod statistics;
mod target;
pub(crate) mod text_score;
mod tfidf;

pub use crate::column::Categories;
pub use chain::Chain;
pub(crate) use dates::DateCycles;
pub use dates::DateParts;
pub(crate) use empty_level::EmptyLevel;
pub use encode::{CountEncoder, OneHotEncoder, OrdinalEncoder};
pub(crate) use encode::{Counts, Ordinal};
pub use impute::Imputer;
pub(crate) use input::FitContext;
pub use input::FitInput;
pub use quantile::QuantileScaler;
pub(crate) use scale::Unchanged;
pub use scale::{MinMaxScaler, RobustScaler, StandardScaler};
pub use target::TargetEncoder;
#[doc(hidden)]
pub use target::encoded_classes;
pub(crate) use target::{Means, PRIOR_WEIGHT};
pub use tfidf::TfIdf;
pub(crate) use tfidf::is_unspaced;

use crate::{Result, Value};
use pml_model::{DynStateful, Registry, Stateful};
use std::fmt::Debug;

/// Numbers are transformed in runs of this many, which stay in the cache.
pub(crate) const CHUNK_ROWS: usize = 512;

/// Settings from which a [`FittedTransformer`] is learnt.
pub trait Transformer: Debug + Send + Sync {
    /// Learns from the training rows of one column.
    ///
    /// # Errors
    /// If a setting is out of range, or the column does not suit this transformer.
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>>;
}

/// A function from one cell to a fixed number of features.
pub trait FittedTransformer: DynStateful + Debug + Send + Sync {
    /// The form in which it takes its cells.
    fn reads(&self) -> Reads;

    /// The features that it makes from a column of this name.
    fn outputs(&self, column: &str) -> Vec<Output>;

    /// Fills `out`, which has a place for each output; NaN means missing. The result may depend on
    /// nothing but `cell`: equal cells of a batch are transformed only once.
    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome;

    /// [`transform`](Self::transform) for a run of numbers, which is not empty: `out` has a row for
    /// each, and each of `outcomes` is raised to its cell's. Override it only to be quicker.
    fn transform_numbers(&self, numbers: &[f64], out: &mut [f64], outcomes: &mut [Outcome]) {
        transform_each(self, numbers, out, outcomes);
    }

    /// What follows a categorical output's name in that of one level, such as `=Oslo`.
    #[doc(hidden)]
    fn level_suffix(&self, _output: usize, code: usize) -> Option<String> {
        Some(format!("={code}"))
    }

    /// If it scores free text: the words of `text` that tell the most about the target's `class`.
    #[doc(hidden)]
    fn telling_words(&self, _text: &str, _class: usize) -> Option<String> {
        None
    }
}

fn transform_each<T: FittedTransformer + ?Sized>(
    fitted: &T,
    numbers: &[f64],
    out: &mut [f64],
    outcomes: &mut [Outcome],
) {
    let width = out.len() / numbers.len();
    for (at, (&number, outcome)) in numbers.iter().zip(outcomes).enumerate() {
        *outcome = fitted.transform(number.into(), &mut out[at * width..][..width]).max(*outcome);
    }
}

/// The form in which a transformer takes its cells. Either may be [`Value::Missing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reads {
    /// [`Value::Float`]: 0 or 1 for a boolean, and seconds since 1970 for a date or timestamp.
    Numbers,
    /// [`Value::Text`], trimmed and in one spelling, so that `7`, `7.0` and `"7"` are equal.
    Text,
}

/// What a transformer had to tolerate in a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Outcome {
    /// Nothing.
    Known,
    /// The number was moved into the training range.
    Clipped,
    /// The category did not occur in training.
    Unseen,
}

/// One feature that a transformer makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub(crate) name: String,
    pub(crate) categories: usize,
    /// Whether it was computed from the target.
    pub(crate) uses_target: bool,
}

impl Output {
    /// A quantity.
    pub fn number(name: impl Into<String>) -> Self {
        Self::category(name, 0)
    }

    /// A code from 0 to below `count`.
    pub fn category(name: impl Into<String>, count: usize) -> Self {
        Self { name: name.into(), categories: count, uses_target: false }
    }
}

/// The built-in transformers.
pub(crate) fn registry() -> Registry {
    fn add<T: FittedTransformer + Stateful + 'static>(registry: Registry) -> Registry {
        registry.with::<dyn FittedTransformer, T>(|fitted| Box::new(fitted))
    }
    let kinds = [
        add::<chain::FittedChain>,
        add::<dates::DateCycles>,
        add::<dates::DateParts>,
        add::<empty_level::EmptyLevel>,
        add::<encode::Counts>,
        add::<encode::OneHot>,
        add::<encode::Ordinal>,
        add::<impute::Fill>,
        add::<quantile::Quantiles>,
        add::<scale::Scale>,
        add::<scale::Unchanged>,
        add::<target::Means>,
        add::<text_score::FittedTextScore>,
        add::<tfidf::Words>,
    ];
    kinds.into_iter().fold(Registry::new(), |registry, add| add(registry))
}
