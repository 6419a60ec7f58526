//! Learnt features of single numbers.

use crate::{Backward, Init, Layer, Parameter, Pass, check};
use fearless_simd::{dispatch, f32x16, prelude::*};
use pml_model::{Error, Result, Stateful};
use pml_tensor::internal::simd::level;
use std::f32::consts::TAU;

const WAVES: usize = 16;
const MIXES: usize = 3;

/// Appends three learnt features for each of a row's first numbers: mixes of 16 waves
/// `cos(2π (frequency x + phase))`. They let a network follow sharp turns in one column.
///
/// `frequency` and `phase` are `[numbers, 16]`, and `weight` is `[numbers, 3, 16]`.
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "nn.periodic")]
pub struct Periodic {
    inputs: usize,
    numbers: usize,
    spread: f64,
}

impl Periodic {
    /// For rows of `inputs` values, of which the first `numbers` get features. The frequencies
    /// start normal, with the standard deviation `spread`.
    pub fn new(inputs: usize, numbers: usize, spread: f64) -> Self {
        Self { inputs, numbers, spread }
    }

    /// The number of values in an output row.
    pub fn outputs(&self) -> usize {
        self.inputs.saturating_add(self.numbers.saturating_mul(MIXES))
    }
}

#[inline(always)]
fn waves<S: Simd>(simd: S, values: &[f32], index: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[index * WAVES..][..WAVES])
}

/// `cos(2π turns)`.
#[inline(always)]
fn cosine<S: Simd>(simd: S, turns: f32x16<S>) -> f32x16<S> {
    // The sine's series, on the quarter turn around 0 to which the cosine's symmetries lead.
    const SERIES: [f32; 5] = [1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
    let angle = ((turns - turns.round_ties_even()).abs() - 0.25) * -TAU;
    let mut sum = f32x16::splat(simd, -1.0 / 39_916_800.0);
    for term in SERIES {
        sum = sum.mul_add(angle * angle, term);
    }
    sum * angle
}

#[inline(always)]
fn total<S: Simd>(vector: f32x16<S>) -> f32 {
    let (low, high) = vector.split();
    let (low, high) = (low + high).split();
    let quarter = low + high;
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
}

impl Layer for Periodic {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        if !(1..=self.inputs).contains(&self.numbers) {
            return Err(Error::setting("numbers", self.numbers, "from 1 to the number of inputs"));
        }
        check::positive("spread", self.spread)?;
        check::takes(self.inputs, input).map(|()| vec![self.outputs()])
    }

    fn parameters(&self) -> Vec<Parameter> {
        vec![
            Parameter::new("frequency", &[self.numbers, WAVES], Init::Normal(self.spread)),
            Parameter::new("phase", &[self.numbers, WAVES], Init::Uniform(0.5)),
            Parameter::new("weight", &[self.numbers, MIXES, WAVES], Init::Uniform(0.25)),
        ]
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        let [frequencies, phases, weights] = [0, 1, 2].map(|index| pass.parameter(index));
        let rows = input.chunks_exact(self.inputs).zip(output.chunks_exact_mut(self.outputs()));
        dispatch!(level(), simd => for (input, output) in rows {
            let (kept, features) = output.split_at_mut(self.inputs);
            kept.copy_from_slice(input);
            for (number, features) in features.chunks_exact_mut(MIXES).enumerate() {
                let turns = waves(simd, frequencies, number).mul_add(input[number], waves(simd, phases, number));
                let heights = cosine(simd, turns);
                for (mix, feature) in features.iter_mut().enumerate() {
                    *feature = total(heights * waves(simd, weights, number * MIXES + mix));
                }
            }
        });
        Ok(())
    }

    fn backward(&self, pass: &mut Pass<'_>, flow: Backward<'_>) {
        let Backward { input, output_gradient, mut input_gradient, mut gradients, .. } = flow;
        let [frequencies, phases, weights] = [0, 1, 2].map(|index| pass.parameter(index));
        let [frequency_gradients, phase_gradients, weight_gradients] = gradients.split();
        let inputs = self.inputs;
        let rows = output_gradient.chunks_exact(self.outputs());
        if let Some(gradients) = &mut input_gradient {
            for (gradients, later) in gradients.chunks_exact_mut(inputs).zip(rows.clone()) {
                gradients.copy_from_slice(&later[..inputs]);
            }
        }
        dispatch!(level(), simd => for number in 0..self.numbers {
            let frequency = waves(simd, frequencies, number);
            let phase = waves(simd, phases, number);
            let zero = f32x16::splat(simd, 0.0);
            let mut by_frequency = zero;
            let mut by_phase = zero;
            let mut by_weight = [zero; MIXES];
            for (row, later) in rows.clone().enumerate() {
                let x = input[row * inputs + number];
                let turns = frequency.mul_add(x, phase);
                let heights = cosine(simd, turns);
                let mut by_height = zero;
                for (mix, sum) in by_weight.iter_mut().enumerate() {
                    let later = later[inputs + number * MIXES + mix];
                    *sum = heights.mul_add(later, *sum);
                    by_height = waves(simd, weights, number * MIXES + mix).mul_add(later, by_height);
                }
                let by_turns = by_height * cosine(simd, turns + 0.25) * TAU;
                (by_frequency, by_phase) = (by_turns.mul_add(x, by_frequency), by_phase + by_turns);
                if let Some(gradients) = &mut input_gradient {
                    gradients[row * inputs + number] += total(by_turns * frequency);
                }
            }
            by_frequency.store_slice(&mut frequency_gradients[number * WAVES..][..WAVES]);
            by_phase.store_slice(&mut phase_gradients[number * WAVES..][..WAVES]);
            for (mix, sum) in by_weight.iter().enumerate() {
                sum.store_slice(&mut weight_gradients[(number * MIXES + mix) * WAVES..][..WAVES]);
            }
        });
    }
}
