//! One batch forward and backward, for a training loop of your own.

use crate::buffer::Buffer;
use crate::context::Memory;
use crate::{Backward, Gradients, NamedTensors, Network, check, table};
use pml_model::Result;
use pml_tensor::{DType, Tensor};

/// What [`Network::backward`] gives.
#[derive(Clone, Debug)]
pub struct Backpropagated {
    input_gradient: Tensor,
    gradients: NamedTensors,
    statistics: NamedTensors,
}

impl Backpropagated {
    /// The gradient of the input, in its shape.
    pub fn input_gradient(&self) -> &Tensor {
        &self.input_gradient
    }

    /// The gradient of each learnt parameter, named and shaped like the weights.
    pub fn gradients(&self) -> &NamedTensors {
        &self.gradients
    }

    /// The next value of each weight that a layer tracks by itself, such as a running mean.
    pub fn statistics(&self) -> &NamedTensors {
        &self.statistics
    }
}

impl Network {
    /// The `f32` outputs for a batch whose first axis counts its rows. With a `training_seed` the
    /// layers act as in training: dropout draws from it, and batch normalisation reads the batch.
    ///
    /// # Errors
    /// If the rows have another size than the network takes, or hold a value that is not finite.
    pub fn forward(&self, input: &Tensor, training_seed: Option<u64>) -> Result<Tensor> {
        let values = batch_values(input, self.inputs())?;
        let rows = input.shape()[0];
        let shape = [&[rows], self.stack.output_shape()?].concat();
        if rows == 0 {
            return Tensor::zeros(&shape, DType::F32);
        }
        let mut memory = Memory::default();
        let outputs = self.stack.forward(self.pass(rows, training_seed, &mut memory), &values)?;
        Tensor::from_vec(outputs.to_vec(), &shape)
    }

    /// The gradients that follow from `output_gradient`, which is that of what
    /// [`forward`](Self::forward) gives for the same `input` and seed. It repeats that pass.
    ///
    /// # Errors
    /// As for `forward`, or if there are no rows, or the gradient has another shape than the output.
    pub fn backward(
        &self,
        input: &Tensor,
        output_gradient: &Tensor,
        training_seed: u64,
    ) -> Result<Backpropagated> {
        if self.mapped.is_some() {
            return self.clone().unmapped()?.backward(input, output_gradient, training_seed);
        }
        let values = batch_values(input, self.inputs())?;
        let later = batch_values(output_gradient, self.outputs())
            .map_err(|error| error.context("the output's gradient"))?;
        let rows = input.shape()[0];
        if rows == 0 || output_gradient.shape()[0] != rows {
            let message =
                format!("{} rows of gradients for {rows} rows", output_gradient.shape()[0]);
            return Err(check::shape_error(message));
        }
        let mut memory = Memory::default();
        self.stack.forward(self.pass(rows, Some(training_seed), &mut memory), &values)?;
        let mut all = Buffer::zeros(self.layout.len);
        let mut earlier = vec![0.0; values.len()];
        let flow = Backward {
            input: &values,
            output: &[],
            output_gradient: &later,
            input_gradient: Some(&mut earlier),
            gradients: Gradients { values: &mut all, ranges: &self.layout.ranges },
        };
        self.stack.backward(&mut self.pass(rows, Some(training_seed), &mut memory), flow);

        let (gradients, statistics) = self.gradients_and_statistics(&all);
        let input_gradient = Tensor::from_vec(earlier, input.shape())?;
        Ok(Backpropagated { input_gradient, gradients, statistics })
    }

    /// Cuts up what a backward pass wrote.
    pub(crate) fn gradients_and_statistics(&self, all: &[f32]) -> (NamedTensors, NamedTensors) {
        let mut gradients = self.named(all);
        let tracked = self.layout.parameters.iter().filter(|parameter| parameter.is_statistic);
        let statistics =
            tracked.filter_map(|tracked| gradients.remove_entry(&tracked.name)).collect();
        (gradients, statistics)
    }
}

/// The elements of a batch whose rows must be `width` finite numbers.
fn batch_values(batch: &Tensor, width: usize) -> Result<Vec<f32>> {
    if batch.ndim() < 2 || batch.shape()[1..].iter().product::<usize>() != width {
        let message = format!("expected rows of {width} values, not the shape {:?}", batch.shape());
        return Err(check::shape_error(message));
    }
    let values = batch.cast(DType::F32)?.to_vec::<f32>()?;
    match check::first_not_finite(&values) {
        Some(at) => Err(table::not_finite(at % width, values[at]).at_row((at / width) as u64 + 1)),
        None => Ok(values),
    }
}
