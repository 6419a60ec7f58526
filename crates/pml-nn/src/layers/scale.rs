//! A learnt factor for each feature.

use crate::{Backward, Init, Layer, Parameter, Pass, check};
use pml_model::{Result, Stateful};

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
