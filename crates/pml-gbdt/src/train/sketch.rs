//! Sketching the gradients of many outputs, so that one tree can serve them all: a random
//! projection, as in SketchBoost (Iosipoi and Vakhrushev, 2022).

use super::gradients::GradientTable;
use crate::grow::{Gradients, Magnitudes};
use crate::paging::Buffer;
use crate::placement::Placement;
use fearless_simd::{Level, dispatch};
use pml_model::Result;
use pml_model::internal::CHUNK_ROWS;
use pml_tensor::Rng;
use pml_tensor::internal::parallel;

/// Each row's gradient and hessian along one direction among the outputs.
pub(super) struct Sketch {
    gradients: Buffer<f32>,
    hessians: Buffer<f32>,
}

impl Sketch {
    pub(super) fn new(placement: &Placement) -> Result<Self> {
        let buffer = || placement.scratch(placement.rows);
        Ok(Self { gradients: buffer()?, hessians: buffer()? })
    }

    /// Projects the `outputs` of `table` on the direction that `key` draws.
    pub(super) fn project<'a>(
        &'a mut self,
        level: Level,
        table: &'a GradientTable<'_>,
        outputs: usize,
        key: u64,
    ) -> Result<(Gradients<'a>, Magnitudes)> {
        let placement = table.gradients(0).placement;
        let direction = draw_direction(outputs, key);
        let chunks =
            self.gradients.chunks_mut(CHUNK_ROWS).zip(self.hessians.chunks_mut(CHUNK_ROWS));
        let parts = parallel::map(true, chunks.enumerate(), |(index, (gradients, hessians))| {
            placement.touch(2 + 2 * outputs);
            gradients.fill(0.0);
            hessians.fill(0.0);
            dispatch!(level, simd => {
                for (output, &factor) in direction.iter().enumerate() {
                    let own = table.gradients(output);
                    add_scaled(gradients, &own.gradients[index * CHUNK_ROWS..], factor);
                    add_scaled(hessians, &own.hessians[index * CHUNK_ROWS..], 1.0);
                }
                [Magnitudes::of(simd, gradients, hessians)]
            })
        });
        let magnitudes = Magnitudes::of_chunks(placement, &parts, 1)?[0];
        let Self { gradients, hessians } = self;
        Ok((Gradients { gradients, hessians, ..table.gradients(0) }, magnitudes))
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
