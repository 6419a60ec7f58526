//! Each round's gradients and hessians.

use super::CHUNK_ROWS;
use super::bag::Bag;
use super::loss::{Loss, POISSON_CAUTION};
use super::scores::Scores;
use crate::bands::bands;
use crate::math::{exp, power_of_two_above, rough_exp};
use crate::tree::{Gradients, Magnitudes, Units};
use fearless_simd::{Level, dispatch};
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::memory::AlignedBuffer;
use pml_tensor::internal::parallel;

/// Gradients and hessians, output by output.
pub(super) struct GradientTable {
    gradients: AlignedBuffer<f32>,
    hessians: AlignedBuffer<f32>,
    rows: usize,
    /// Keeps the loss's own gradients within `f32`, whatever the size of the target.
    loss_units: Units,
    weight_unit: f64,
    may_be_heavy: bool,
    magnitudes: Vec<Magnitudes>,
}

/// One chunk of rows, with a slice for each output.
struct Chunk<'a> {
    targets: &'a [f64],
    scores: Vec<&'a [f64]>,
    gradients: Vec<&'a mut [f32]>,
    hessians: Vec<&'a mut [f32]>,
}

impl GradientTable {
    pub(super) fn new(loss: &Loss, targets: &[f64], scores: &Scores) -> Result<Self> {
        let largest =
            |values: &[f64]| values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
        // The largest gradient comes to about 2^40, which leaves most of the range for the small.
        let unit = |size: f64| power_of_two_above(size.max(1e-200)) / (1u64 << 40) as f64;
        let size = || largest(targets).max(largest(scores.output(0)));
        let (gradient, hessian) = match *loss {
            Loss::Squared => (unit(size()), 1.0),
            Loss::Huber(delta) => (unit(delta.min(size())), 1.0),
            Loss::Poisson => (unit(largest(targets)), unit(largest(targets))),
            Loss::Tweedie(power) => [unit(libm::pow(largest(targets), 2.0 - power)); 2].into(),
            _ => (1.0, 1.0),
        };
        let rows = targets.len();
        let cells = targets.len().saturating_mul(loss.outputs());
        Ok(Self {
            gradients: AlignedBuffer::zeroed(cells)?,
            hessians: AlignedBuffer::zeroed(cells)?,
            rows,
            loss_units: Units { gradient, hessian },
            weight_unit: 1.0,
            may_be_heavy: false,
            magnitudes: Vec::new(),
        })
    }

    pub(super) fn output(&self, output: usize) -> (Gradients<'_>, Magnitudes) {
        let rows = output * self.rows..(output + 1) * self.rows;
        let Units { gradient, hessian } = self.loss_units;
        let units =
            Units { gradient: gradient * self.weight_unit, hessian: hessian * self.weight_unit };
        let gradients = &self.gradients[rows.clone()];
        let hessians = &self.hessians[rows];
        let may_be_heavy = self.may_be_heavy;
        (Gradients { gradients, hessians, units, may_be_heavy }, self.magnitudes[output])
    }

    /// Computes the weighted gradients at `scores`. Rows outside the bag get zeros.
    pub(super) fn update(
        &mut self,
        level: Level,
        loss: &Loss,
        targets: &[f64],
        scores: &Scores,
        bag: &Bag,
    ) -> Result<()> {
        let units = self.loss_units;
        let outputs = loss.outputs();
        let gradients = bands(&mut self.gradients, self.rows, CHUNK_ROWS);
        let tasks = gradients.into_iter().zip(bands(&mut self.hessians, self.rows, CHUNK_ROWS));
        let parts = parallel::map(true, tasks.enumerate(), |(index, (gradients, hessians))| {
            let rows = index * CHUNK_ROWS..targets.len().min((index + 1) * CHUNK_ROWS);
            let scores = (0..outputs).map(|output| &scores.output(output)[rows.clone()]).collect();
            let mut chunk = Chunk { targets: &targets[rows.clone()], scores, gradients, hessians };
            let mut magnitudes = Vec::with_capacity(outputs);
            dispatch!(level, simd => {
                chunk.differentiate(loss, units);
                for (gradients, hessians) in chunk.gradients.iter_mut().zip(&mut chunk.hessians) {
                    if let Some(weights) = bag.weights() {
                        let pairs = gradients.iter_mut().zip(hessians.iter_mut());
                        for ((gradient, hessian), weight) in pairs.zip(&weights[rows.clone()]) {
                            (*gradient, *hessian) = (*gradient * weight, *hessian * weight);
                        }
                    }
                    magnitudes.push(Magnitudes::of(simd, gradients, hessians));
                }
            });
            magnitudes
        });
        let merged =
            |at: usize| parts.iter().fold(Magnitudes::default(), |all, part| all.merged(part[at]));
        self.magnitudes = (0..outputs).map(merged).collect();
        self.weight_unit = bag.weight_unit();
        self.may_be_heavy = !(loss.bounds_gradients() && bag.weights_are_alike());
        if self.magnitudes.iter().all(Magnitudes::are_finite) {
            return Ok(());
        }
        let message = match loss {
            Loss::Custom(_) => {
                "your Objective gave a negative hessian, or a value that is not finite"
            }
            _ => "training diverged; lower learning_rate, raise l2 or set max_step",
        };
        Err(Error::new(ErrorKind::Data, message))
    }
}

impl Chunk<'_> {
    #[inline(always)]
    fn differentiate(&mut self, loss: &Loss, units: Units) {
        macro_rules! each_row {
            (|$target:ident, $score:ident| $derivatives:expr) => {{
                let gradient_scale = 1.0 / units.gradient;
                let hessian_scale = 1.0 / units.hessian;
                let outputs = self.gradients[0].iter_mut().zip(self.hessians[0].iter_mut());
                for ((&$target, &$score), out) in
                    self.targets.iter().zip(self.scores[0]).zip(outputs)
                {
                    let (gradient, hessian): (f64, f64) = $derivatives;
                    *out.0 = (gradient * gradient_scale) as f32;
                    *out.1 = (hessian * hessian_scale) as f32;
                }
            }};
        }
        match *loss {
            Loss::Squared => each_row!(|target, score| (score - target, 1.0)),
            Loss::Huber(delta) => {
                each_row!(|target, score| ((score - target).min(delta).max(-delta), 1.0))
            }
            Loss::Absolute => {
                each_row!(|target, score| (
                    f64::from(score > target) - f64::from(score < target),
                    1.0
                ))
            }
            Loss::Quantile(share) => {
                each_row!(|target, score| (f64::from(score >= target) - share, 1.0))
            }
            Loss::Poisson => {
                each_row!(|target, score| (exp(score) - target, exp(score) * exp(POISSON_CAUTION)))
            }
            Loss::Gamma => each_row!(|target, score| {
                // The true hessian is `ratio`, which vanishes for a small target and lets steps grow
                // without bound. Its mean with the expected one, 1, never steps past the minimum.
                let ratio = target * exp(-score);
                (1.0 - ratio, 0.5 * (1.0 + ratio))
            }),
            Loss::Tweedie(power) => each_row!(|target, score| {
                let low = target * exp((1.0 - power) * score);
                let high = exp((2.0 - power) * score);
                (high - low, (2.0 - power) * high - (1.0 - power) * low)
            }),
            Loss::Custom(ref custom) => each_row!(|target, score| {
                let hessian = custom.hessian(target, score);
                (custom.gradient(target, score), if hessian < 0.0 { f64::NAN } else { hessian })
            }),
            Loss::Logistic => self.logistic(),
            Loss::Softmax(classes) => self.softmax(classes),
        }
    }

    #[inline(always)]
    fn logistic(&mut self) {
        let outputs = self.gradients[0].iter_mut().zip(self.hessians[0].iter_mut());
        for ((&target, &score), (gradient, hessian)) in
            self.targets.iter().zip(self.scores[0]).zip(outputs)
        {
            let odds_against = rough_exp(-score as f32);
            let chance = 1.0 / (1.0 + odds_against);
            // Not `1 - chance`, which would round a confident row's gradient to zero.
            let rest = odds_against * chance;
            *gradient = if target as f32 > 0.0 { -rest } else { chance };
            *hessian = chance * rest;
        }
    }

    #[inline(always)]
    fn softmax(&mut self, classes: usize) {
        const ROWS: usize = 256;
        let widening = classes as f32 / (classes - 1) as f32;
        for (targets, first) in self.targets.chunks(ROWS).zip((0..).step_by(ROWS)) {
            let rows = first..first + targets.len();
            let mut highest = [f64::NEG_INFINITY; ROWS];
            let mut totals = [0.0f32; ROWS];
            for scores in &self.scores {
                for (highest, &score) in highest.iter_mut().zip(&scores[rows.clone()]) {
                    *highest = if score > *highest { score } else { *highest };
                }
            }
            for (scores, powers) in self.scores.iter().zip(&mut self.gradients) {
                let inputs = scores[rows.clone()].iter().zip(&highest);
                for ((score, highest), (power, total)) in
                    inputs.zip(powers[first..].iter_mut().zip(&mut totals))
                {
                    *power = rough_exp((score - highest) as f32);
                    *total += *power;
                }
            }
            for (class, (gradients, hessians)) in
                self.gradients.iter_mut().zip(&mut self.hessians).enumerate()
            {
                let outputs = gradients[first..].iter_mut().zip(&mut hessians[first..]);
                for ((&target, total), (gradient, hessian)) in
                    targets.iter().zip(&totals).zip(outputs)
                {
                    let chance = *gradient / total;
                    *gradient = chance - if target as f32 == class as f32 { 1.0 } else { 0.0 };
                    *hessian = widening * chance * (1.0 - chance);
                }
            }
        }
    }
}
