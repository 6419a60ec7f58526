//! Scalers that shift and divide. They fit on the finite values, and leave missing values as they
//! are.

use super::statistics::{load_finite, quartiles};
use super::{FitInput, FittedTransformer, Outcome, Output, Reads, Transformer};
use crate::moments::Moments;
use crate::{Result, Value};
use pml_model::{StateReader, StateWriter, Stateful};
use pml_tensor::internal::simd::vectorize;

/// Where a smoothly clipped value levels off.
pub const SMOOTH_LIMIT: f64 = 3.0;

/// Scales to mean 0 and variance 1. A constant column becomes 0.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StandardScaler {}

/// Scales the training range to 0 to 1. Later values may lie outside it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MinMaxScaler {}

/// Subtracts the median and divides by the distance between the quartiles, so that outliers do not
/// set the scale.
#[derive(Clone, Debug, Default)]
pub struct RobustScaler {
    smooth_clipping: bool,
}

impl StandardScaler {
    /// The scaler, which has no settings.
    pub fn new() -> Self {
        Self::default()
    }
}

impl MinMaxScaler {
    /// The scaler, which has no settings.
    pub fn new() -> Self {
        Self::default()
    }
}

impl RobustScaler {
    /// A scaler without clipping.
    pub fn new() -> Self {
        Self::default()
    }

    /// Bends the result `z` to `z / sqrt(1 + (z / 3)^2)`, which stays within 3, and divides by half
    /// the range where the quartiles coincide. Networks train best on that.
    #[must_use]
    pub fn with_smooth_clipping(self, smooth_clipping: bool) -> Self {
        Self { smooth_clipping }
    }
}

impl Transformer for StandardScaler {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        let moments = Moments::of(input.numbers()?);
        Ok(Box::new(Scale::new(moments.mean, moments.std, &moments)))
    }
}

impl Transformer for MinMaxScaler {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        let moments = Moments::of(input.numbers()?);
        Ok(Box::new(Scale::new(moments.min, moments.max - moments.min, &moments)))
    }
}

impl Transformer for RobustScaler {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        let moments = Moments::of(input.numbers()?);
        let [low, median, high] = quartiles(input.numbers()?);
        let mut spread = high - low;
        if self.smooth_clipping && is_rounding_noise(spread, median) {
            spread = moments.max / 2.0 - moments.min / 2.0;
        }
        Ok(Box::new(Scale { smooth: self.smooth_clipping, ..Scale::new(median, spread, &moments) }))
    }
}

/// The test is relative, so a real column of tiny numbers keeps its spread.
fn is_rounding_noise(spread: f64, centre: f64) -> bool {
    spread <= 4.0 * f64::EPSILON * centre.abs()
}

/// An infinity becomes the nearer end of the training range.
#[derive(Debug)]
pub(super) struct Scale {
    centre: f64,
    spread: f64,
    min: f64,
    max: f64,
    smooth: bool,
}

impl Scale {
    fn new(centre: f64, spread: f64, &Moments { count, min, max, .. }: &Moments) -> Self {
        if count == 0 {
            return Self { centre: 0.0, spread: 1.0, min: 0.0, max: 0.0, smooth: false };
        }
        let spread = if is_rounding_noise(spread, centre) { 1.0 } else { spread.min(f64::MAX) };
        Self { centre, spread, min, max, smooth: false }
    }
}

impl FittedTransformer for Scale {
    fn reads(&self) -> Reads {
        Reads::Numbers
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        vec![Output::number(column)]
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        let mut outcome = [Outcome::Known];
        self.transform_numbers(&[cell.number().unwrap_or(f64::NAN)], out, &mut outcome);
        outcome[0]
    }

    fn transform_numbers(&self, numbers: &[f64], out: &mut [f64], outcomes: &mut [Outcome]) {
        let Self { centre, spread, .. } = *self;
        let has_infinity = vectorize(
            #[inline(always)]
            |_| {
                let mut has_infinity = false;
                for (out, number) in out.iter_mut().zip(numbers) {
                    *out = (number - centre) / spread;
                    has_infinity |= number.is_infinite();
                }
                has_infinity
            },
        );
        if has_infinity {
            let cells = out.iter_mut().zip(numbers).zip(outcomes);
            for ((out, number), outcome) in cells.filter(|((_, number), _)| number.is_infinite()) {
                *out = (number.clamp(self.min, self.max) - self.centre) / self.spread;
                *outcome = Outcome::Clipped.max(*outcome);
            }
        }
        if self.smooth {
            for out in out {
                let z = out.clamp(-1e100, 1e100);
                *out = z / (1.0 + z * z * (1.0 / (SMOOTH_LIMIT * SMOOTH_LIMIT))).sqrt();
            }
        }
    }
}

impl Stateful for Scale {
    const KIND: &'static str = "frame.scale";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("smooth_clipping", &self.smooth)?;
        state.values("centre_and_spread", &[self.centre, self.spread])?;
        state.values("range", &[self.min, self.max])
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let line = load_finite(state, "centre_and_spread", 2)?;
        let range = load_finite(state, "range", 2)?;
        if line[1] <= 0.0 || range[0] > range[1] {
            return Err(state.invalid("the spread must be positive, and the range in order"));
        }
        let smooth = state.setting("smooth_clipping")?;
        Ok(Self { centre: line[0], spread: line[1], min: range[0], max: range[1], smooth })
    }
}

/// The number itself, which is all that trees need. Batches bypass `transform`.
#[derive(Debug, Stateful)]
#[stateful(kind = "frame.unchanged")]
pub(crate) struct Unchanged;

impl Transformer for Unchanged {
    fn fit(&self, _: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        Ok(Box::new(Self))
    }
}

impl FittedTransformer for Unchanged {
    fn reads(&self) -> Reads {
        Reads::Numbers
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        vec![Output::number(column)]
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        out[0] = cell.number().unwrap_or(f64::NAN);
        Outcome::Known
    }
}
