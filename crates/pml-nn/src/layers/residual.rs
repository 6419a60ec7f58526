//! The skip connection.

use super::add_to;
use crate::stack::Stack;
use crate::{Backward, Layer, Parameter, Pass, check};
use pml_model::{Result, Stateful};
use std::sync::Arc;

/// Adds its input to what its own layers make of it. Their parameters are named as in a nested
/// `nn.Sequential`: `2.0.weight`.
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "nn.residual")]
pub struct Residual {
    #[stateful(nested)]
    branch: Stack,
}

impl Residual {
    /// No layers yet, for rows of `width` values.
    pub fn new(width: usize) -> Self {
        Self { branch: Stack::new(&[width]) }
    }

    /// Appends a layer. The last must give `width` values again.
    #[must_use]
    pub fn with_layer(mut self, layer: impl Layer + 'static) -> Self {
        self.branch.push(Arc::new(layer));
        self
    }
}

impl Layer for Residual {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        let taken = self.branch.input_shape();
        let given = self.branch.output_shape()?;
        if taken != input || given != input {
            let message = format!(
                "its layers turn rows of shape {taken:?} into {given:?}, but must keep {input:?}"
            );
            return Err(check::shape_error(message));
        }
        Ok(input.into())
    }

    fn parameters(&self) -> Vec<Parameter> {
        self.branch.parameters()
    }

    fn mixes_rows(&self) -> bool {
        self.branch.mixes_rows()
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        output.copy_from_slice(self.branch.forward(Pass { memory: pass.memory, ..*pass }, input)?);
        vectorized!(|_| add_to(output, input));
        Ok(())
    }

    fn backward(&self, pass: &mut Pass<'_>, flow: Backward<'_>) {
        let mut gradient = flow.input_gradient;
        let skipped = flow.output_gradient;
        self.branch.backward(pass, Backward { input_gradient: gradient.as_deref_mut(), ..flow });
        if let Some(gradient) = gradient {
            vectorized!(|_| add_to(gradient, skipped));
        }
    }
}
