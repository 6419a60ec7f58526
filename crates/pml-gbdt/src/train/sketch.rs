//! Sketching the gradients of many outputs, so that one tree can serve them all: a random
//! projection, as in SketchBoost (Iosipoi and Vakhrushev, 2022).

use super::CHUNK_ROWS;
use super::gradients::GradientTable;
use crate::grow::{Gradients, Magnitudes};
use fearless_simd::{Level, dispatch};
use pml_model::Result;
use pml_tensor::Rng;
use pml_tensor::internal::memory::AlignedBuffer;
use pml_tensor::internal::parallel;

/// Each row's gradient and hessian along one direction among the outputs.
pub(super) struct Sketch {
    gradients: AlignedBuffer<f32>,
    hessians: AlignedBuffer<f32>,
}

impl Sketch {
    pub(super) fn new(rows: usize) -> Result<Self> {
        Ok(Self { gradients: AlignedBuffer::zeroed(rows)?, hessians: AlignedBuffer::zeroed(rows)? })
    }

    /// Projects the `outputs` of `table` on the direction that `key` draws.
    pub(super) fn project(
        &mut self,
        level: Level,
        table: &GradientTable,
        outputs: usize,
        key: u64,
    ) -> (Gradients<'_>, Magnitudes) {
        let direction = draw_direction(outputs, key);
        let chunks =
            self.gradients.chunks_mut(CHUNK_ROWS).zip(self.hessians.chunks_mut(CHUNK_ROWS));
        let parts = parallel::map(true, chunks.enumerate(), |(index, (gradients, hessians))| {
            gradients.fill(0.0);
            hessians.fill(0.0);
            dispatch!(level, simd => {
                for (output, &factor) in direction.iter().enumerate() {
                    let own = table.gradients(output);
                    add_scaled(gradients, &own.gradients[index * CHUNK_ROWS..], factor);
                    add_scaled(hessians, &own.hessians[index * CHUNK_ROWS..], 1.0);
                }
                Magnitudes::of(simd, gradients, hessians)
            })
        });
        let magnitudes = parts.into_iter().fold(Magnitudes::default(), Magnitudes::merged);
        (
            Gradients {
                gradients: &self.gradients,
                hessians: &self.hessians,
                ..table.gradients(0)
            },
            magnitudes,
        )
    }
}

/// Half of the outputs against the others.
fn draw_direction(outputs: usize, key: u64) -> Vec<f32> {
    let mut direction: Vec<f32> = (0..outputs).map(|at| [1.0, -1.0][at % 2]).collect();
    Rng::new(key).shuffle(&mut direction);
    direction
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
