//! Scaling by rank.

use super::statistics::{quantile, sorted_finite};
use super::{FitInput, FittedTransformer, Outcome, Output, Reads, Transformer};
use crate::{Error, Result, Value};
use pml_model::{StateReader, StateWriter, Stateful};

/// Maps each number to its rank among the training values, from 0 to 1. Missing values stay missing
/// values, and a value outside the training range is clipped to it.
#[derive(Clone, Debug)]
pub struct QuantileScaler {
    quantiles: usize,
}

impl Default for QuantileScaler {
    fn default() -> Self {
        Self { quantiles: 1000 }
    }
}

impl QuantileScaler {
    /// A scaler that interpolates between 1,000 quantiles.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of quantiles to keep, at least 2. It is lowered to the number of values.
    #[must_use]
    pub fn with_quantiles(self, quantiles: usize) -> Self {
        Self { quantiles }
    }
}

impl Transformer for QuantileScaler {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        if self.quantiles < 2 {
            return Err(Error::setting("quantiles", self.quantiles, "at least 2"));
        }
        let sorted = sorted_finite(input.numbers()?);
        let steps = self.quantiles.min(sorted.len()).max(2) - 1;
        Ok(Box::new(Quantiles((0..=steps).map(|step| quantile(&sorted, step, steps)).collect())))
    }
}

/// At least two, evenly spaced in rank and ascending.
#[derive(Debug)]
pub(super) struct Quantiles(Vec<f64>);

impl FittedTransformer for Quantiles {
    fn reads(&self) -> Reads {
        Reads::Numbers
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        vec![Output::number(column)]
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        let edges = &self.0;
        let last = self.0.len() - 1;
        let value = cell.number().unwrap_or(f64::NAN);
        let below = edges.partition_point(|&edge| edge < value);
        let up_to = edges.partition_point(|&edge| edge <= value);
        out[0] = match value {
            _ if value.is_nan() => value,
            _ if below == 0 => 0.0,
            _ if up_to > last => 1.0,
            // A value that several quantiles share gets the middle one.
            _ if below < up_to => (below + up_to - 1) as f64 / 2.0 / last as f64,
            _ => {
                let low = edges[below - 1] / 2.0;
                let high = edges[below] / 2.0;
                ((below - 1) as f64 + (value / 2.0 - low) / (high - low)) / last as f64
            }
        };
        if value < edges[0] || value > edges[last] { Outcome::Clipped } else { Outcome::Known }
    }
}

impl Stateful for Quantiles {
    const KIND: &'static str = "frame.quantiles";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.values("quantiles", &self.0)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let edges: Vec<f64> = state.values("quantiles")?;
        if edges.len() < 2 || !edges.is_sorted() || !edges.iter().all(|edge| edge.is_finite()) {
            return Err(state.invalid("there must be two or more quantiles, finite and ascending"));
        }
        Ok(Self(edges))
    }
}
