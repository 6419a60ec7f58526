//! The fully connected layer.

use super::add_to;
use crate::product::{Product, transpose};
use crate::{Backward, Init, Layer, Parameter, Pass, check};
use pml_model::{Result, Stateful};

/// `input weightᵀ + bias`, as PyTorch's `Linear`: `weight` is `[outputs, inputs]`.
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "nn.dense")]
pub struct Dense {
    inputs: usize,
    outputs: usize,
    init: Init,
    bias_init: Option<Init>,
}

impl Dense {
    /// Weights and biases start as in PyTorch: uniform within `1 / sqrt(inputs)`.
    pub fn new(inputs: usize, outputs: usize) -> Self {
        let init = Init::Uniform(1.0 / (inputs as f64).sqrt());
        Self { inputs, outputs, init, bias_init: Some(init) }
    }

    /// How the weights start.
    #[must_use]
    pub fn with_init(mut self, init: Init) -> Self {
        self.init = init;
        self
    }

    /// How the biases start, or `None` for a layer without them.
    #[must_use]
    pub fn with_bias(mut self, init: Option<Init>) -> Self {
        self.bias_init = init;
        self
    }

    /// A file has the weights as `[outputs, inputs]`. Transposing a panel of them at a time, in
    /// cache, gives the bits of the usual product without a copy of the whole.
    fn forward_mapped(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) {
        const PANEL_COLUMNS: usize = 16;
        let rows = pass.rows();
        let depth = self.inputs;
        let weights = pass.parameter(0);
        let bias = self.bias_init.map(|_| pass.parameter(1));
        let scratch = pass.scratch((depth + rows) * PANEL_COLUMNS);
        let (panel, sums) = scratch.split_at_mut(depth * PANEL_COLUMNS);
        for first in (0..self.outputs).step_by(PANEL_COLUMNS) {
            let columns = PANEL_COLUMNS.min(self.outputs - first);
            let right = &mut panel[..depth * columns];
            transpose(&weights[first * depth..][..depth * columns], columns, depth, right);
            let bias = bias.map(|bias| &bias[first..][..columns]);
            let sums = &mut sums[..rows * columns];
            Product { left: input, right, bias, rows, depth, columns }.write::<false>(sums);
            for (row, sums) in output.chunks_exact_mut(self.outputs).zip(sums.chunks(columns)) {
                row[first..][..columns].copy_from_slice(sums);
            }
        }
    }
}

impl Layer for Dense {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        check::takes(self.inputs, input).map(|()| vec![self.outputs])
    }

    fn parameters(&self) -> Vec<Parameter> {
        let weight = Parameter::new("weight", &[self.outputs, self.inputs], self.init).transposed();
        let bias = self.bias_init.map(|init| Parameter::new("bias", &[self.outputs], init));
        [weight].into_iter().chain(bias).collect()
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        if pass.mapped.is_some() {
            self.forward_mapped(pass, input, output);
            return Ok(());
        }
        let right = pass.parameter(0);
        let bias = self.bias_init.map(|_| pass.parameter(1));
        Product {
            left: input,
            right,
            bias,
            rows: pass.rows(),
            depth: self.inputs,
            columns: self.outputs,
        }
        .write::<false>(output);
        Ok(())
    }

    fn backward(&self, pass: &mut Pass<'_>, mut flow: Backward<'_>) {
        let rows = pass.rows();
        let inputs = self.inputs;
        let outputs = self.outputs;
        let gradient = flow.output_gradient;
        let [weight_gradient] = flow.gradients.split();
        Product {
            left: flow.input,
            right: gradient,
            bias: None,
            rows: inputs,
            depth: rows,
            columns: outputs,
        }
        .write::<true>(weight_gradient);
        if self.bias_init.is_some() {
            let [_, sums] = flow.gradients.split();
            sums.fill(0.0);
            vectorized!(|_| for row in gradient.chunks_exact(outputs) {
                add_to(sums, row);
            });
        }
        if let Some(input_gradient) = flow.input_gradient {
            let weight = pass.parameter(0);
            let turned = pass.scratch(inputs * outputs);
            transpose(weight, inputs, outputs, turned);
            Product {
                left: gradient,
                right: turned,
                bias: None,
                rows,
                depth: outputs,
                columns: inputs,
            }
            .write::<false>(input_gradient);
        }
    }
}
