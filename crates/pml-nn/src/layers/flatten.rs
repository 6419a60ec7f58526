//! Making rows flat.

use crate::{Backward, Layer, Pass, check};
use pml_model::{Result, Stateful};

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
