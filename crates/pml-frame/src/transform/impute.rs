//! Filling missing values.

use super::statistics::{load_finite, quantile, sorted_finite};
use super::{FitInput, FittedTransformer, Outcome, Output, Reads, Transformer};
use crate::moments::Moments;
use crate::{Error, Result, Value};
use pml_model::{StateReader, StateWriter, Stateful};

/// Fills the missing values of a numeric column. A column without any value is kept, filled with 0,
/// and causes a warning.
#[derive(Clone, Debug)]
pub struct Imputer {
    strategy: Strategy,
    indicator: bool,
}

#[derive(Clone, Copy, Debug)]
enum Strategy {
    Mean,
    Median,
    MostFrequent,
    Constant(f64),
}

impl Imputer {
    /// Fills with the mean of the finite values.
    pub fn mean() -> Self {
        Self { strategy: Strategy::Mean, indicator: false }
    }

    /// Fills with the median of the finite values.
    pub fn median() -> Self {
        Self { strategy: Strategy::Median, indicator: false }
    }

    /// Fills with the commonest finite value, and the smallest in a tie.
    pub fn most_frequent() -> Self {
        Self { strategy: Strategy::MostFrequent, indicator: false }
    }

    /// Fills with a finite `value`.
    pub fn constant(value: f64) -> Self {
        Self { strategy: Strategy::Constant(value), indicator: false }
    }

    /// Adds a feature `NAME:missing`, 1 for a missing value and 0 otherwise, if the training rows
    /// have missing values.
    #[must_use]
    pub fn with_indicator(self, indicator: bool) -> Self {
        Self { indicator, ..self }
    }
}

impl Transformer for Imputer {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        let values = input.numbers()?;
        let has_values = values.iter().any(|value| value.is_finite());
        let value = match self.strategy {
            Strategy::Constant(value) if value.is_finite() => value,
            Strategy::Constant(value) => {
                return Err(Error::setting("the fill value", value, "finite"));
            }
            _ if !has_values => 0.0,
            Strategy::Mean => Moments::of(values).mean,
            Strategy::Median => quantile(&sorted_finite(values), 1, 2),
            Strategy::MostFrequent => {
                let sorted = sorted_finite(values);
                sorted
                    .chunk_by(|a, b| a == b)
                    .rev()
                    .max_by_key(|run| run.len())
                    .map_or(0.0, |run| run[0])
            }
        };
        let indicator = self.indicator && values.iter().any(|value| value.is_nan());
        if !has_values {
            input
                .warn(format!("it has no values in the training rows, and is filled with {value}"));
        }
        Ok(Box::new(Fill { value, indicator }))
    }
}

#[derive(Debug)]
pub(super) struct Fill {
    value: f64,
    indicator: bool,
}

impl FittedTransformer for Fill {
    fn reads(&self) -> Reads {
        Reads::Numbers
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        let indicator = self.indicator.then(|| Output::number(format!("{column}:missing")));
        [Output::number(column)].into_iter().chain(indicator).collect()
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        out[0] = cell.number().unwrap_or(self.value);
        if let Some(indicator) = out.get_mut(1) {
            *indicator = cell.is_missing().into();
        }
        Outcome::Known
    }

    fn transform_numbers(&self, numbers: &[f64], out: &mut [f64], _: &mut [Outcome]) {
        let filled = |number: f64| if number.is_nan() { self.value } else { number };
        if self.indicator {
            for (out, &number) in out.as_chunks_mut().0.iter_mut().zip(numbers) {
                *out = [filled(number), number.is_nan().into()];
            }
        } else {
            out.iter_mut().zip(numbers).for_each(|(out, &number)| *out = filled(number));
        }
    }
}

impl Stateful for Fill {
    const KIND: &'static str = "frame.impute";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("indicator", &self.indicator)?;
        state.values("value", &[self.value])
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        Ok(Self {
            value: load_finite(state, "value", 1)?[0],
            indicator: state.setting("indicator")?,
        })
    }
}
