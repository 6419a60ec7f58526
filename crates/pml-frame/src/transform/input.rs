//! What a transformer is fitted on.

use super::Categories;
use crate::parse::convert::Converter;
use crate::{Column, Result};
use pml_model::Target;
use pml_tensor::Rng;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::OnceLock;

/// What the columns of one fit share.
pub(crate) struct FitContext<'a> {
    pub(crate) target: &'a Target,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) groups: Option<&'a [u32]>,
    pub(crate) seed: u64,
    pub(crate) order: OnceLock<Vec<u32>>,
}

impl FitContext<'_> {
    /// The rows in a random order that keeps each group together.
    pub(crate) fn random_order(&self) -> &[u32] {
        self.order.get_or_init(|| {
            let mut order: Vec<u32> = (0..self.target.values().len() as u32).collect();
            match self.groups {
                None => Rng::new(self.seed).fork(1).shuffle(&mut order),
                Some(groups) => order.sort_by_cached_key(|&row| {
                    pml_tensor::internal::hash::mix(self.seed, groups[row as usize].into())
                }),
            }
            order
        })
    }
}

/// What a fit leaves behind besides the fitted transformer.
#[derive(Default)]
pub(crate) struct FitOutputs {
    pub(crate) training_outputs: Option<Vec<Vec<f64>>>,
    pub(crate) warnings: Vec<String>,
}

/// The training rows of one column, with their target.
pub struct FitInput<'a> {
    column: &'a Column,
    converter: Converter<'a>,
    pub(crate) context: &'a FitContext<'a>,
    numbers: OnceCell<Cow<'a, [f64]>>,
    categories: OnceCell<Categories>,
    pub(crate) outputs: FitOutputs,
}

impl<'a> FitInput<'a> {
    pub(crate) fn new(
        column: &'a Column,
        converter: Converter<'a>,
        context: &'a FitContext<'a>,
    ) -> Self {
        let numbers = OnceCell::new();
        let categories = OnceCell::new();
        Self { column, converter, context, numbers, categories, outputs: FitOutputs::default() }
    }

    /// The column as it is in the table.
    pub fn column(&self) -> &'a Column {
        self.column
    }

    /// The cells as [`Reads::Numbers`](super::Reads::Numbers) gives them, with NaN for a missing
    /// value.
    ///
    /// # Errors
    /// If a cell is no number.
    pub fn numbers(&self) -> Result<&[f64]> {
        if let Some(numbers) = self.numbers.get() {
            return Ok(numbers);
        }
        let numbers = self.column.numbers(self.converter)?;
        Ok(self.numbers.get_or_init(|| numbers))
    }

    /// The cells as [`Reads::Text`](super::Reads::Text) gives them.
    ///
    /// # Errors
    /// If the column's type is unsupported.
    pub fn categories(&self) -> Result<&Categories> {
        if let Some(categories) = self.categories.get() {
            return Ok(categories);
        }
        let categories = Categories::sorted(self.column, self.converter)?;
        Ok(self.categories.get_or_init(|| categories))
    }

    pub(crate) fn into_categories(self) -> Option<Categories> {
        self.categories.into_inner()
    }

    /// What the model is to predict.
    pub fn target(&self) -> &'a Target {
        self.context.target
    }

    /// The row weights, if there are any.
    pub fn weights(&self) -> Option<&'a [f64]> {
        self.context.weights
    }

    /// A number for each row's group, if the rows are grouped. In a pipeline without groups, the
    /// copies of a repeated row form one.
    pub fn groups(&self) -> Option<&'a [u32]> {
        self.context.groups
    }

    /// The seed for anything random.
    pub fn seed(&self) -> u64 {
        self.context.seed
    }

    /// Gives the training rows other features than the fitted transformer would: a list of values
    /// for each output. A transformer that learns from the target must, or it leaks it.
    pub fn set_training_outputs(&mut self, outputs: Vec<Vec<f64>>) {
        self.outputs.training_outputs = Some(outputs);
    }

    /// Tells the user something about the column.
    pub fn warn(&mut self, message: impl Into<String>) {
        self.outputs.warnings.push(message.into());
    }
}

impl std::fmt::Debug for FitInput<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FitInput").field("column", self.column).finish_non_exhaustive()
    }
}
