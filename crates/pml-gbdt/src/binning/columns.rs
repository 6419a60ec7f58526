//! The binned table by column, for routing rows.

use super::mapper::BinMapper;
use crate::bands::bands;
use crate::routing::BLOCK;
use fearless_simd::Level;
use pml_model::internal::column_view;
use pml_model::{Result, Samples};
use pml_tensor::internal::memory::AlignedBuffer;
use pml_tensor::internal::parallel;

pub(super) const TASK_ROWS: usize = 8 * BLOCK;

/// Column-major bins. Each column is padded to whole blocks.
pub(crate) struct Columns {
    pub(crate) bins: AlignedBuffer<u8>,
    pub(crate) stride: usize,
    pub(crate) rows: usize,
}

impl Columns {
    pub(super) fn new(level: Level, samples: &Samples, mappers: &[BinMapper]) -> Result<Self> {
        let rows = samples.rows();
        // An odd number of cache lines, so that the columns do not compete for the same sets.
        let stride = rows.next_multiple_of(BLOCK) + 64;
        let mut bins = AlignedBuffer::zeroed(stride * mappers.len())?;
        let views: Vec<_> =
            mappers.iter().map(|mapper| column_view(samples, mapper.feature)).collect();
        let tasks =
            bands(&mut bins, stride, TASK_ROWS).into_iter().zip((0..rows).step_by(TASK_ROWS));
        parallel::for_each(rows * mappers.len() > 1 << 16, tasks, |(band, first)| {
            let task_rows = TASK_ROWS.min(rows - first);
            for (at, (part, mapper)) in band.into_iter().zip(mappers).enumerate() {
                let this_and_next = [views[at], views[(at + 1) % views.len()]];
                mapper.binner.fill(level, this_and_next, first, &mut part[..task_rows]);
            }
        });
        Ok(Self { bins, stride, rows })
    }

    pub(crate) fn column(&self, index: usize) -> &[u8] {
        &self.bins[index * self.stride..][..self.rows]
    }
}
