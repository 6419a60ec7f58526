//! The chunks of rows that a loss works on, and the vectorised loops over them.
//!
//! Closures that are passed to these loops must be `#[inline(always)]`, or they are built for the
//! baseline CPU.

use crate::scale::GradientScale;
use fearless_simd::{Level, dispatch};

/// The first and second derivative of one row's loss by its raw score.
pub(super) struct Derivatives {
    pub(super) gradient: f64,
    pub(super) hessian: f64,
}

/// Rows whose gradients are wanted, with a slice for each output.
pub(crate) struct GradientChunk<'a> {
    pub(crate) level: Level,
    /// The loss's own [`gradient_scale`](super::Loss::gradient_scale).
    pub(crate) scale: GradientScale,
    pub(crate) targets: &'a [f64],
    pub(crate) scores: Vec<&'a [f64]>,
    pub(crate) gradients: Vec<&'a mut [f32]>,
    pub(crate) hessians: Vec<&'a mut [f32]>,
}

impl GradientChunk<'_> {
    /// Fills the only output from the `derivatives` at each row's target and score.
    pub(super) fn fill(&mut self, derivatives: impl Fn(f64, f64) -> Derivatives + Copy) {
        dispatch!(self.level, _ => self.fill_rows(derivatives));
    }

    #[inline(always)]
    fn fill_rows(&mut self, derivatives: impl Fn(f64, f64) -> Derivatives) {
        let inputs = self.targets.iter().zip(self.scores[0]);
        self.store(inputs.map(
            #[inline(always)]
            |(&target, &score)| derivatives(target, score),
        ));
    }

    /// Fills the only output with these `rows`.
    #[inline(always)]
    pub(super) fn store(&mut self, rows: impl Iterator<Item = Derivatives>) {
        let gradient_factor = 1.0 / self.scale.gradient;
        let hessian_factor = 1.0 / self.scale.hessian;
        let outputs = self.gradients[0].iter_mut().zip(self.hessians[0].iter_mut());
        for (row, (gradient, hessian)) in rows.zip(outputs) {
            *gradient = (row.gradient * gradient_factor) as f32;
            *hessian = (row.hessian * hessian_factor) as f32;
        }
    }
}

/// Rows whose losses are wanted.
pub(crate) struct LossChunk {
    pub(super) level: Level,
    /// Each row's target, until it is replaced by its loss.
    pub(super) values: Vec<f64>,
    /// Each output's raw scores. If there are several, they are less that of the row's own class.
    pub(super) scores: Vec<Vec<f64>>,
}

impl LossChunk {
    /// Replaces each target by the `loss` at it and the only output's score.
    pub(super) fn fill(&mut self, loss: impl Fn(f64, f64) -> f64 + Copy) {
        dispatch!(self.level, _ => replace_targets(&mut self.values, &self.scores[0], loss));
    }
}

#[inline(always)]
fn replace_targets(values: &mut [f64], scores: &[f64], loss: impl Fn(f64, f64) -> f64) {
    for (value, &score) in values.iter_mut().zip(scores) {
        *value = loss(*value, score);
    }
}
