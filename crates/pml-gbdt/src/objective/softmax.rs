//! The log loss of three or more classes, with a raw score for each.

use super::chunk::{GradientChunk, LossChunk};
use super::loss::Loss;
use super::statistics::log_priors;
use crate::labels::Labels;
use crate::math::{exp, ln, rough_exp};
use crate::model::Link;
use fearless_simd::dispatch;
use pml_model::Result;

/// The rows whose probabilities are found together, while they are in the cache.
const BLOCK_ROWS: usize = 256;

pub(super) struct Softmax {
    pub(super) classes: usize,
}

impl Loss for Softmax {
    fn score_name(&self) -> &'static str {
        "log_loss"
    }

    fn outputs(&self) -> usize {
        self.classes
    }

    fn link(&self) -> Link {
        Link::Softmax
    }

    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>> {
        log_priors(labels)
    }

    fn losses(&self, chunk: &mut LossChunk) {
        dispatch!(chunk.level, _ => log_sum_exp(&chunk.scores, &mut chunk.values));
    }

    fn gradients(&self, chunk: &mut GradientChunk<'_>) {
        dispatch!(chunk.level, _ => fill_gradients(chunk, self.classes));
    }

    fn bounds_gradients(&self) -> bool {
        true
    }
}

/// With scores that are less the true class's, this is each row's loss.
#[inline(always)]
fn log_sum_exp(scores: &[Vec<f64>], losses: &mut [f64]) {
    losses.fill(0.0);
    for scores in scores {
        for (sum, &score) in losses.iter_mut().zip(scores) {
            *sum += exp(score);
        }
    }
    for sum in losses {
        *sum = ln(*sum);
    }
}

#[inline(always)]
fn fill_gradients(chunk: &mut GradientChunk<'_>, classes: usize) {
    // Friedman's factor, for one score more than the probabilities need.
    let hessian_factor = classes as f32 / (classes - 1) as f32;
    for (targets, first) in chunk.targets.chunks(BLOCK_ROWS).zip((0..).step_by(BLOCK_ROWS)) {
        let totals = exponentiate(chunk, first..first + targets.len());
        let mut labels = [0.0; BLOCK_ROWS];
        labels.iter_mut().zip(targets).for_each(|(label, &target)| *label = target as f32);
        let by_class = chunk.gradients.iter_mut().zip(&mut chunk.hessians);
        for (class, (gradients, hessians)) in by_class.enumerate() {
            let inputs = labels[..targets.len()].iter().zip(&totals);
            let outputs = gradients[first..].iter_mut().zip(&mut hessians[first..]);
            for ((&target, total), (gradient, hessian)) in inputs.zip(outputs) {
                let probability = *gradient / total;
                *gradient = probability - if target == class as f32 { 1.0 } else { 0.0 };
                *hessian = hessian_factor * probability * (1.0 - probability);
            }
        }
    }
}

/// Writes `e^(score - highest score)` in place of the gradients of `rows`, and returns their sums.
#[inline(always)]
fn exponentiate(chunk: &mut GradientChunk<'_>, rows: std::ops::Range<usize>) -> [f32; BLOCK_ROWS] {
    let mut highest = [f64::NEG_INFINITY; BLOCK_ROWS];
    let mut totals = [0.0f32; BLOCK_ROWS];
    for scores in &chunk.scores {
        for (highest, &score) in highest.iter_mut().zip(&scores[rows.clone()]) {
            *highest = highest.max(score);
        }
    }
    for (scores, powers) in chunk.scores.iter().zip(&mut chunk.gradients) {
        // A loop that also reads `f64` would fill only half of each vector.
        let powers = &mut powers[rows.clone()];
        for ((power, score), highest) in powers.iter_mut().zip(&scores[rows.clone()]).zip(&highest)
        {
            *power = (score - highest) as f32;
        }
        for (power, total) in powers.iter_mut().zip(&mut totals) {
            *power = rough_exp(*power);
            *total += *power;
        }
    }
    totals
}
