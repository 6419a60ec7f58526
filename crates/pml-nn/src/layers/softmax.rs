//! Shares of a row.

use crate::loss::exponentials;
use crate::{Backward, Layer, Pass, check};
use pml_model::{Result, Stateful};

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
