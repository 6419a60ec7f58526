//! Each round's gradients and hessians.

use super::sampling::Bag;
use super::scores::Scores;
use crate::bands::bands;
use crate::grow::{Gradients, Magnitudes};
use crate::objective::{GradientChunk, Loss};
use crate::paging::Buffer;
use crate::placement::Placement;
use crate::scale::GradientScale;
use fearless_simd::{Level, dispatch};
use pml_model::internal::CHUNK_ROWS;
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::parallel;

/// Gradients and hessians, output by output.
pub(super) struct GradientTable<'a> {
    placement: &'a Placement,
    gradients: Buffer<f32>,
    hessians: Buffer<f32>,
    rows: usize,
    /// Keeps the loss's own gradients within `f32`, whatever the size of the target.
    loss_scale: GradientScale,
    weight_unit: f64,
    may_be_heavy: bool,
    magnitudes: Vec<Magnitudes>,
}

impl<'a> GradientTable<'a> {
    pub(super) fn new(
        placement: &'a Placement,
        loss: &dyn Loss,
        targets: &[f64],
        scores: &Scores,
        bag: &Bag<'_>,
    ) -> Result<Self> {
        let cells = targets.len().saturating_mul(loss.outputs());
        let chunks = targets.chunks(CHUNK_ROWS).zip(scores.output(0).chunks(CHUNK_ROWS));
        let scales = parallel::map(true, chunks, |(targets, scores)| {
            placement.touch(2);
            let scale = loss.gradient_scale(targets, scores);
            [scale.gradient, scale.hessian]
        });
        let scale = placement.ranks.max(&scales, 2)?;
        Ok(Self {
            placement,
            gradients: placement.scratch(cells)?,
            hessians: placement.scratch(cells)?,
            rows: targets.len(),
            loss_scale: GradientScale { gradient: scale[0], hessian: scale[1] },
            weight_unit: bag.weight_unit(),
            may_be_heavy: !(loss.bounds_gradients() && bag.weights_are_alike()),
            magnitudes: Vec::new(),
        })
    }

    pub(super) fn gradients(&self, output: usize) -> Gradients<'_> {
        let rows = output * self.rows..(output + 1) * self.rows;
        Gradients {
            gradients: &self.gradients[rows.clone()],
            hessians: &self.hessians[rows],
            scale: GradientScale {
                gradient: self.loss_scale.gradient * self.weight_unit,
                hessian: self.loss_scale.hessian * self.weight_unit,
            },
            may_be_heavy: self.may_be_heavy,
            pooling: None,
            placement: self.placement,
        }
    }

    pub(super) fn magnitudes(&self, output: usize) -> Magnitudes {
        self.magnitudes[output]
    }

    /// Computes the weighted gradients at `scores`. Rows outside the bag get zeros.
    pub(super) fn update(
        &mut self,
        level: Level,
        loss: &dyn Loss,
        targets: &[f64],
        scores: &Scores,
        bag: &Bag<'_>,
    ) -> Result<()> {
        let Self { placement, loss_scale: scale, .. } = *self;
        let outputs = loss.outputs();
        loss.gradients_across_rows(
            level,
            scores.output(0),
            &mut self.gradients,
            &mut self.hessians,
        );
        let gradients = bands(&mut self.gradients, self.rows, CHUNK_ROWS);
        let tasks = gradients.into_iter().zip(bands(&mut self.hessians, self.rows, CHUNK_ROWS));
        let parts = parallel::map(true, tasks.enumerate(), |(index, (gradients, hessians))| {
            placement.touch(2 + 3 * outputs);
            let rows = index * CHUNK_ROWS..targets.len().min((index + 1) * CHUNK_ROWS);
            let targets = &targets[rows.clone()];
            let scores = (0..outputs).map(|output| &scores.output(output)[rows.clone()]).collect();
            let mut chunk = GradientChunk { level, scale, targets, scores, gradients, hessians };
            loss.gradients(&mut chunk);
            weigh_and_measure(&mut chunk, bag.weights().map(|weights| &weights[rows]))
        });
        self.magnitudes = Magnitudes::of_chunks(placement, &parts, outputs)?;
        if !self.magnitudes.iter().all(Magnitudes::are_finite) {
            return Err(Error::new(ErrorKind::Data, loss.divergence_message()));
        }
        Ok(())
    }
}

/// Multiplies the chunk's gradients and hessians by `weights`, and returns each output's
/// magnitudes.
fn weigh_and_measure(chunk: &mut GradientChunk<'_>, weights: Option<&[f32]>) -> Vec<Magnitudes> {
    let mut magnitudes = Vec::with_capacity(chunk.gradients.len());
    dispatch!(chunk.level, simd => {
        for (gradients, hessians) in chunk.gradients.iter_mut().zip(&mut chunk.hessians) {
            if let Some(weights) = weights {
                let rows = gradients.iter_mut().zip(hessians.iter_mut());
                for ((gradient, hessian), &weight) in rows.zip(weights) {
                    *gradient *= weight;
                    *hessian *= weight;
                }
            }
            magnitudes.push(Magnitudes::of(simd, gradients, hessians));
        }
    });
    magnitudes
}
