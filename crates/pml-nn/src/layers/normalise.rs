//! Normalising over the batch, and over the row.

use super::add_to;
use crate::{Backward, Init, Layer, Parameter, Pass, check};
use pml_model::{Result, Stateful};

const EPSILON: f32 = 1e-5;
/// The share of a running statistic that each batch replaces.
const MOMENTUM: f32 = 0.1;

fn weight_and_bias(width: usize) -> Vec<Parameter> {
    vec![
        Parameter::new("weight", &[width], Init::Constant(1.0)),
        Parameter::new("bias", &[width], Init::Constant(0.0)),
    ]
}

#[inline(always)]
fn inverse_deviation(variance: f32) -> f32 {
    1.0 / (variance + EPSILON).sqrt()
}

/// Standardises each feature over the batch, then scales and shifts it, as PyTorch's `BatchNorm1d`.
///
/// Predicting uses the running mean and variance. So does a training batch of one row, which has
/// no variance of its own.
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "nn.batch_norm")]
pub struct BatchNorm {
    width: usize,
}

impl BatchNorm {
    /// For rows of `width` features.
    pub fn new(width: usize) -> Self {
        Self { width }
    }

    fn measures(pass: &Pass<'_>) -> bool {
        pass.training_seed().is_some() && pass.rows() > 1
    }

    /// The means, the variances and the inverse deviations that the batch is standardised by.
    fn statistics<'a>(&self, pass: &'a mut Pass<'_>) -> [&'a mut [f32]; 3] {
        let (means, rest) = pass.scratch(3 * self.width).split_at_mut(self.width);
        let (variances, inverses) = rest.split_at_mut(self.width);
        [means, variances, inverses]
    }
}

impl Layer for BatchNorm {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        check::takes(self.width, input).map(|()| input.into())
    }

    fn parameters(&self) -> Vec<Parameter> {
        let mut all = weight_and_bias(self.width);
        all.push(Parameter::statistic("running_mean", &[self.width], Init::Constant(0.0)));
        all.push(Parameter::statistic("running_var", &[self.width], Init::Constant(1.0)));
        all
    }

    fn mixes_rows(&self) -> bool {
        true
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        let width = self.width;
        let count = pass.rows() as f32;
        let measures = Self::measures(pass);
        let [weights, biases, running_means, running_variances] =
            [0, 1, 2, 3].map(|index| pass.parameter(index));
        let [means, variances, inverses] = self.statistics(pass);
        vectorized!(|_| {
            if measures {
                means.fill(0.0);
                variances.fill(0.0);
                input.chunks_exact(width).for_each(|row| add_to(means, row));
                means.iter_mut().for_each(|mean| *mean /= count);
                for row in input.chunks_exact(width) {
                    for at in 0..width {
                        variances[at] += (row[at] - means[at]) * (row[at] - means[at]);
                    }
                }
                variances.iter_mut().for_each(|variance| *variance /= count);
            } else {
                means.copy_from_slice(running_means);
                variances.copy_from_slice(running_variances);
            }
            for (inverse, &variance) in inverses.iter_mut().zip(&*variances) {
                *inverse = inverse_deviation(variance);
            }
            for (row, output) in input.chunks_exact(width).zip(output.chunks_exact_mut(width)) {
                for at in 0..width {
                    output[at] = (row[at] - means[at]) * inverses[at] * weights[at] + biases[at];
                }
            }
        });
        Ok(())
    }

    fn backward(&self, pass: &mut Pass<'_>, mut flow: Backward<'_>) {
        let width = self.width;
        let count = pass.rows() as f32;
        let measures = Self::measures(pass);
        let [weights, running_means, running_variances] =
            [0, 2, 3].map(|index| pass.parameter(index));
        let [means, variances, inverses] = self.statistics(pass);
        let [by_weight, by_bias, next_means, next_variances] = flow.gradients.split();
        let unbiased = if measures { count / (count - 1.0) } else { 1.0 };
        // How far one row moves the statistics.
        let sway = if measures { 1.0 / count } else { 0.0 };
        let rows = flow.input.chunks_exact(width).zip(flow.output_gradient.chunks_exact(width));
        let input_gradient = flow.input_gradient;
        vectorized!(|_| {
            for at in 0..width {
                next_means[at] = running_means[at] + MOMENTUM * (means[at] - running_means[at]);
                next_variances[at] = running_variances[at]
                    + MOMENTUM * (unbiased * variances[at] - running_variances[at]);
            }
            by_weight.fill(0.0);
            by_bias.fill(0.0);
            for (row, later) in rows.clone() {
                add_to(by_bias, later);
                for at in 0..width {
                    by_weight[at] += later[at] * (row[at] - means[at]) * inverses[at];
                }
            }
            let Some(gradients) = input_gradient else { return };
            for (gradients, (row, later)) in gradients.chunks_exact_mut(width).zip(rows) {
                for at in 0..width {
                    let shared = by_bias[at] + (row[at] - means[at]) * inverses[at] * by_weight[at];
                    gradients[at] = weights[at] * inverses[at] * (later[at] - sway * shared);
                }
            }
        });
    }
}

/// Standardises each row, then scales and shifts each feature, as PyTorch's `LayerNorm`.
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "nn.layer_norm")]
pub struct LayerNorm {
    width: usize,
}

impl LayerNorm {
    /// For rows of `width` features.
    pub fn new(width: usize) -> Self {
        Self { width }
    }
}

/// The mean of `term` over `0..len`, in eight running sums that do not wait for each other.
#[inline(always)]
fn mean_of(len: usize, term: impl Fn(usize) -> f32) -> f32 {
    let mut sums = [0.0; 8];
    for first in (0..len / 8).map(|block| block * 8) {
        sums.iter_mut().enumerate().for_each(|(lane, sum)| *sum += term(first + lane));
    }
    (sums.iter().sum::<f32>() + (len / 8 * 8..len).map(term).sum::<f32>()) / len as f32
}

impl Layer for LayerNorm {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        check::takes(self.width, input).map(|()| input.into())
    }

    fn parameters(&self) -> Vec<Parameter> {
        weight_and_bias(self.width)
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        let width = self.width;
        let weights = pass.parameter(0);
        let biases = pass.parameter(1);
        let (statistics, _) = pass.scratch(2 * pass.rows()).as_chunks_mut();
        let rows = input.chunks_exact(width).zip(output.chunks_exact_mut(width));
        vectorized!(|_| for ((row, output), kept) in rows.zip(statistics) {
            let mean = mean_of(width, |at| row[at]);
            let inverse =
                inverse_deviation(mean_of(width, |at| (row[at] - mean) * (row[at] - mean)));
            *kept = [mean, inverse];
            for at in 0..width {
                output[at] = (row[at] - mean) * inverse * weights[at] + biases[at];
            }
        });
        Ok(())
    }

    fn backward(&self, pass: &mut Pass<'_>, mut flow: Backward<'_>) {
        let width = self.width;
        let weights = pass.parameter(0);
        let (statistics, _) = pass.scratch(2 * pass.rows()).as_chunks();
        let [by_weight, by_bias] = flow.gradients.split();
        by_weight.fill(0.0);
        by_bias.fill(0.0);
        let rows = flow.input.chunks_exact(width).zip(flow.output_gradient.chunks_exact(width));
        let mut gradients = flow.input_gradient.map(|all| all.chunks_exact_mut(width));
        vectorized!(|_| for ((row, later), &[mean, inverse]) in rows.zip(statistics) {
            let standard = |at: usize| (row[at] - mean) * inverse;
            add_to(by_bias, later);
            for at in 0..width {
                by_weight[at] += later[at] * standard(at);
            }
            let Some(gradients) = gradients.as_mut().and_then(Iterator::next) else { continue };
            let shift = mean_of(width, |at| later[at] * weights[at]);
            let stretch = mean_of(width, |at| later[at] * weights[at] * standard(at));
            for at in 0..width {
                gradients[at] =
                    inverse * (later[at] * weights[at] - shift - standard(at) * stretch);
            }
        });
    }
}
