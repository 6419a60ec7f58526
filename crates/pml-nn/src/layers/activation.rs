//! Functions of each value by itself.

use crate::{Backward, Layer, Pass, check};
use pml_model::{Result, StateReader, StateWriter, Stateful};
use pml_tensor::internal::simd::lane;
use serde::{Deserialize, Serialize};
use std::f32::consts::FRAC_1_SQRT_2;

const SELU_SCALE: f32 = 1.050_701;
const SELU_FLOOR: f32 = -1.758_099_3;
/// The standard normal density at 0.
const NORMAL_PEAK: f32 = 0.398_942_3;
/// Beyond it the smooth functions are flat to an `f32`, and their tails would turn subnormal.
const FLAT: f32 = 30.0;

/// A layer that applies one function to every value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activation {
    /// `max(x, 0)`.
    Relu,
    /// `x`, times this slope where it is negative.
    LeakyRelu(f64),
    /// `x Φ(x)`, with the exact normal distribution function.
    Gelu,
    /// `x sigmoid(x)`.
    Silu,
    /// The self-normalising exponential linear unit.
    Selu,
    /// `x tanh(log(1 + exp(x)))`.
    Mish,
    /// The hyperbolic tangent.
    Tanh,
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
}

#[inline(always)]
fn bounded(x: f32) -> f32 {
    x.clamp(-FLAT, FLAT)
}

#[inline(always)]
fn normal_cdf(x: f32, fused: bool) -> f32 {
    0.5 + 0.5 * lane::erf(x * FRAC_1_SQRT_2, fused)
}

/// `tanh(log(1 + exp(x)))` and its slope, from one exponential and one division.
#[inline(always)]
fn mish_gate(x: f32, fused: bool) -> (f32, f32) {
    let power = lane::exp(x.clamp(-FLAT, 20.0), fused);
    let numerator = power * (power + 2.0);
    let inverse = 1.0 / (numerator + 2.0);
    (numerator * inverse, 4.0 * power * inverse * (power + 1.0) * inverse)
}

impl Layer for Activation {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        if let Self::LeakyRelu(slope) = *self {
            check::not_negative("the slope", slope)?;
        }
        Ok(input.into())
    }

    fn forward(&self, _: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        macro_rules! apply {
            (|$x:ident, $fused:pat_param| $value:expr) => {
                vectorized!(|$fused| for (output, &$x) in output.iter_mut().zip(input) {
                    *output = $value;
                })
            };
        }
        // Each keeps a NaN, so that an overflow is seen at the end of the network.
        match *self {
            Self::Relu => apply!(|x, _| if x < 0.0 { 0.0 } else { x }),
            Self::LeakyRelu(slope) => apply!(|x, _| if x < 0.0 { x * slope as f32 } else { x }),
            Self::Gelu => apply!(|x, fused| x * normal_cdf(x, fused)),
            Self::Silu => apply!(|x, fused| x * lane::sigmoid(bounded(x), fused)),
            Self::Selu => apply!(|x, fused| {
                let below = SELU_FLOOR * (1.0 - lane::exp(bounded(x), fused));
                if x < 0.0 { below } else { SELU_SCALE * x }
            }),
            Self::Mish => apply!(|x, fused| x * mish_gate(x, fused).0),
            Self::Tanh => apply!(|x, fused| lane::tanh(x, fused)),
            Self::Sigmoid => apply!(|x, fused| lane::sigmoid(bounded(x), fused)),
        }
        Ok(())
    }

    fn backward(&self, _: &mut Pass<'_>, flow: Backward<'_>) {
        let Backward { input, output, output_gradient, input_gradient: Some(gradients), .. } = flow
        else {
            return;
        };
        macro_rules! slope {
            ($from:ident, |$x:ident, $fused:pat_param| $slope:expr) => {
                vectorized!(|$fused| for ((gradient, later), &$x) in
                    gradients.iter_mut().zip(output_gradient).zip($from)
                {
                    *gradient = later * $slope;
                })
            };
        }
        match *self {
            Self::Relu => slope!(output, |y, _| if y > 0.0 { 1.0 } else { 0.0 }),
            Self::LeakyRelu(slope) => {
                slope!(output, |y, _| if y > 0.0 { 1.0 } else { slope as f32 })
            }
            Self::Gelu => slope!(input, |x, fused| {
                normal_cdf(x, fused) + x * NORMAL_PEAK * lane::exp(bounded(-0.5 * x * x), fused)
            }),
            Self::Silu => slope!(input, |x, fused| {
                let gate = lane::sigmoid(bounded(x), fused);
                gate * (1.0 + x * (1.0 - gate))
            }),
            Self::Selu => slope!(output, |y, _| if y > 0.0 { SELU_SCALE } else { y - SELU_FLOOR }),
            Self::Mish => slope!(input, |x, fused| {
                let (gate, slope) = mish_gate(x, fused);
                gate + x * slope
            }),
            Self::Tanh => slope!(output, |y, _| 1.0 - y * y),
            Self::Sigmoid => slope!(output, |y, _| y * (1.0 - y)),
        }
    }
}

impl Stateful for Activation {
    const KIND: &'static str = "nn.activation";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("function", self)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        state.setting("function")
    }
}
