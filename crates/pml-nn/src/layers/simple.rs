//! Dropout, flattening, scaling and softmax.

use crate::loss::exponentials;
use crate::{Backward, Init, Layer, Parameter, Pass, check};
use pml_model::{Result, Stateful};
use pml_tensor::internal::hash32;

/// In training, zeroes values at random and scales the others up. Otherwise it changes nothing.
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "nn.dropout")]
pub struct Dropout {
    share: f64,
}

impl Dropout {
    /// Drops this share of the values.
    pub fn new(share: f64) -> Self {
        Self { share }
    }

    /// The mask follows from the seed, so the backward pass draws it again instead of storing it.
    fn apply(&self, pass: &Pass<'_>, values: &[f32], out: &mut [f32]) {
        let Some(seed) = pass.training_seed() else { return out.copy_from_slice(values) };
        let (cut, gain) =
            ((self.share * f64::from(u32::MAX)) as u32, (1.0 / (1.0 - self.share)) as f32);
        vectorized!(|_| for (at, (out, value)) in out.iter_mut().zip(values).enumerate() {
            *out = value * if hash32(seed as u32, at as u32) < cut { 0.0 } else { gain };
        });
    }
}

impl Layer for Dropout {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        check::fraction("dropout", self.share).map(|()| input.into())
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        self.apply(pass, input, output);
        Ok(())
    }

    fn backward(&self, pass: &mut Pass<'_>, flow: Backward<'_>) {
        if let Some(gradient) = flow.input_gradient {
            self.apply(pass, flow.output_gradient, gradient);
        }
    }
}

/// Turns rows of any shape into flat ones.
#[derive(Clone, Debug, Default, Stateful)]
#[stateful(kind = "nn.flatten")]
#[non_exhaustive]
pub struct Flatten {}

impl Flatten {
    /// The layer.
    pub fn new() -> Self {
        Self {}
    }
}

impl Layer for Flatten {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        Ok(vec![check::size(input)?])
    }

    fn forward(&self, _: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        output.copy_from_slice(input);
        Ok(())
    }

    fn backward(&self, _: &mut Pass<'_>, flow: Backward<'_>) {
        if let Some(gradient) = flow.input_gradient {
            gradient.copy_from_slice(flow.output_gradient);
        }
    }
}

/// Multiplies each feature by a learnt `weight` that starts as 1: a soft choice of features.
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "nn.scale")]
pub struct Scale {
    width: usize,
}

impl Scale {
    /// For rows of `width` features.
    pub fn new(width: usize) -> Self {
        Self { width }
    }

    fn apply(&self, weights: &[f32], values: &[f32], out: &mut [f32]) {
        let rows = out.chunks_exact_mut(self.width).zip(values.chunks_exact(self.width));
        vectorized!(|_| for (out, values) in rows {
            for ((out, value), weight) in out.iter_mut().zip(values).zip(weights) {
                *out = value * weight;
            }
        });
    }
}

impl Layer for Scale {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        check::takes(self.width, input).map(|()| input.into())
    }

    fn parameters(&self) -> Vec<Parameter> {
        vec![Parameter::new("weight", &[self.width], Init::Constant(1.0))]
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        self.apply(pass.parameter(0), input, output);
        Ok(())
    }

    fn backward(&self, pass: &mut Pass<'_>, mut flow: Backward<'_>) {
        let [sums] = flow.gradients.split();
        sums.fill(0.0);
        let rows =
            flow.input.chunks_exact(self.width).zip(flow.output_gradient.chunks_exact(self.width));
        vectorized!(|_| for (values, gradients) in rows {
            for ((sum, value), gradient) in sums.iter_mut().zip(values).zip(gradients) {
                *sum += value * gradient;
            }
        });
        if let Some(gradient) = flow.input_gradient {
            self.apply(pass.parameter(0), flow.output_gradient, gradient);
        }
    }
}

/// Turns each flat row into shares that add up to 1. The cross-entropy losses take logits, so they
/// need no such layer before them.
#[derive(Clone, Debug, Default, Stateful)]
#[stateful(kind = "nn.softmax")]
#[non_exhaustive]
pub struct Softmax {}

impl Softmax {
    /// The layer.
    pub fn new() -> Self {
        Self {}
    }
}

impl Layer for Softmax {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        check::takes(check::size(input)?, input).map(|()| input.into())
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        let width = input.len() / pass.rows();
        exponentials(input, width, output);
        for row in output.chunks_exact_mut(width) {
            let total: f32 = row.iter().sum();
            row.iter_mut().for_each(|share| *share /= total);
        }
        Ok(())
    }

    fn backward(&self, pass: &mut Pass<'_>, flow: Backward<'_>) {
        let Some(gradients) = flow.input_gradient else { return };
        let width = gradients.len() / pass.rows();
        let rows = flow.output.chunks_exact(width).zip(flow.output_gradient.chunks_exact(width));
        for (gradients, (shares, later)) in gradients.chunks_exact_mut(width).zip(rows) {
            let mean: f32 = shares.iter().zip(later).map(|(share, later)| share * later).sum();
            for ((gradient, share), later) in gradients.iter_mut().zip(shares).zip(later) {
                *gradient = share * (later - mean);
            }
        }
    }
}
