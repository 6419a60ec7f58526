//! The binned table by column, for routing rows.

use super::mapper::BinMapper;
use super::sparse::SparseColumn;
use crate::bands::bands;
use crate::paging::{Buffer, WINDOW_BYTES};
use crate::placement::Placement;
use crate::routing::BLOCK;
use fearless_simd::Level;
use pml_model::internal::column_view;
use pml_model::{Result, Samples};
use pml_tensor::internal::parallel;
use std::borrow::Cow;

pub(super) const TASK_ROWS: usize = 8 * BLOCK;

/// Column-major bins: those of the dense features, then those of the sparse ones.
pub(crate) struct Columns {
    /// The number of dense columns. Each is padded to whole blocks.
    pub(crate) dense: usize,
    pub(super) sparse: Vec<SparseColumn>,
    pub(crate) bins: Buffer<u8>,
    pub(crate) stride: usize,
    pub(crate) rows: usize,
}

impl Columns {
    pub(super) fn new(level: Level, samples: &Samples, mappers: &[BinMapper]) -> Result<Self> {
        let rows = samples.rows();
        let dense = mappers.partition_point(|mapper| mapper.zero_bin.is_none());
        let (mappers, of_sparse) = mappers.split_at(dense);
        let sparse = parallel::map(of_sparse.len() > 256, of_sparse, |mapper| {
            SparseColumn::new(column_view(samples, mapper.feature), rows, mapper)
        });
        let Self { mut bins, stride, .. } = Self::zeroed(&Placement::whole(rows), dense)?;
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
        Ok(Self { dense, sparse, bins, stride, rows })
    }

    /// Room for `dense` columns.
    pub(super) fn zeroed(placement: &Placement, dense: usize) -> Result<Self> {
        let rows = placement.rows;
        // An odd number of cache lines, so that the columns do not compete for the same sets.
        let stride = rows.next_multiple_of(BLOCK) + 64;
        let bins = placement.buffer(stride * dense)?;
        Ok(Self { dense, sparse: Vec::new(), bins, stride, rows })
    }

    /// Bins dense `samples` as the rows from `first` on.
    pub(super) fn write(
        &mut self,
        level: Level,
        placement: &Placement,
        samples: &Samples,
        mappers: &[BinMapper],
        first: usize,
    ) {
        let columns = self.bins.chunks_mut(self.stride).zip(mappers);
        parallel::for_each(samples.rows() * mappers.len() > 1 << 16, columns, |(bins, mapper)| {
            let view = column_view(samples, mapper.feature);
            let pieces = bins[first..first + samples.rows()].chunks_mut(WINDOW_BYTES);
            for (bins, row) in pieces.zip((0..).step_by(WINDOW_BYTES)) {
                placement.touch(2);
                mapper.binner.fill(level, [view, view], row, bins);
            }
        });
    }

    /// Every row's bin.
    pub(crate) fn column(&self, index: usize) -> Cow<'_, [u8]> {
        if index < self.dense {
            return self.dense_column(index).into();
        }
        let mut bins = vec![0; self.rows];
        self.fill(index, 0, &mut bins);
        bins.into()
    }

    /// Writes a column's bins for the rows from `first` on.
    pub(crate) fn fill(&self, index: usize, first: usize, bins: &mut [u8]) {
        match index.checked_sub(self.dense) {
            Some(at) => self.sparse[at].fill(first, bins),
            None => bins.copy_from_slice(&self.dense_column(index)[first..][..bins.len()]),
        }
    }

    /// The number of bins that it holds.
    pub(crate) fn stored(&self) -> usize {
        self.dense * self.rows + self.sparse.iter().map(SparseColumn::stored).sum::<usize>()
    }

    /// The bins of a row, on average.
    pub(crate) fn stored_per_row(&self) -> usize {
        self.dense + (self.stored() - self.dense * self.rows).div_ceil(self.rows.max(1))
    }

    pub(super) fn dense_column(&self, index: usize) -> &[u8] {
        &self.bins[index * self.stride..][..self.rows]
    }
}
