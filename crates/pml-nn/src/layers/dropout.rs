//! Dropping values at random.

use crate::{Backward, Layer, Pass, check};
use pml_model::{Result, Stateful};
use pml_tensor::internal::hash::hash32;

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
        let cut = (self.share * f64::from(u32::MAX)) as u32;
        let gain = (1.0 / (1.0 - self.share)) as f32;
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
