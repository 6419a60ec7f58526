//! The bins of sparse features, by column and by row. Both leave out the bin of zero.

use super::mapper::BinMapper;
use pml_model::internal::ColumnView;
use std::ops::Range;

/// One feature's bins, for routing rows.
pub(super) struct SparseColumn {
    zero_bin: u8,
    /// Ascending.
    rows: Vec<u32>,
    bins: Vec<u8>,
}

impl SparseColumn {
    pub(super) fn new(values: ColumnView<'_>, len: usize, mapper: &BinMapper) -> Self {
        let zero_bin = mapper.binner.bin(0.0);
        let mut rows = Vec::new();
        let mut bins = Vec::new();
        values.for_each_stored(0..len, |row, value| {
            let bin = mapper.binner.bin(value);
            if bin != zero_bin {
                rows.push(row as u32);
                bins.push(bin);
            }
        });
        rows.shrink_to_fit();
        bins.shrink_to_fit();
        Self { zero_bin, rows, bins }
    }

    /// Writes the bins of the rows from `first` on.
    pub(super) fn fill(&self, first: usize, bins: &mut [u8]) {
        bins.fill(self.zero_bin);
        let skipped = self.rows.partition_point(|&row| (row as usize) < first);
        for (&row, &bin) in self.rows[skipped..].iter().zip(&self.bins[skipped..]) {
            let Some(slot) = bins.get_mut(row as usize - first) else { break };
            *slot = bin;
        }
    }

    pub(super) fn stored(&self) -> usize {
        self.rows.len()
    }
}

/// A feature group's bins by row, each as its cell in the group's histogram.
pub(crate) struct SparseRows {
    /// Where each row starts in `cells`, and where the last ends.
    starts: Vec<usize>,
    cells: Vec<u32>,
    /// For each block of sixteen cells, its feature's place in the group.
    pub(crate) feature_of_block: Vec<u32>,
    pub(crate) zero_bins: Vec<u8>,
}

impl SparseRows {
    /// Each feature's cells are from its own of the `first_cells` to the next.
    pub(super) fn new(columns: &[SparseColumn], first_cells: &[usize], rows: usize) -> Self {
        let mut starts = vec![0; rows + 1];
        for &row in columns.iter().flat_map(|column| &column.rows) {
            starts[row as usize] += 1;
        }
        for row in 0..rows {
            starts[row + 1] += starts[row];
        }
        // Each row is filled from its end, which leaves its start behind.
        let mut cells = vec![0; starts[rows]];
        for (column, &first_cell) in columns.iter().zip(first_cells).rev() {
            for (&row, &bin) in column.rows.iter().zip(&column.bins) {
                starts[row as usize] -= 1;
                cells[starts[row as usize]] = (first_cell + usize::from(bin)) as u32;
            }
        }
        let mut feature_of_block = Vec::new();
        for (at, end) in first_cells[1..].iter().enumerate() {
            feature_of_block.resize(end / 16, at as u32);
        }
        let zero_bins = columns.iter().map(|column| column.zero_bin).collect();
        Self { starts, cells, feature_of_block, zero_bins }
    }

    #[inline(always)]
    pub(crate) fn row(&self, id: u32) -> &[u32] {
        let own: Range<usize> = self.starts[id as usize]..self.starts[id as usize + 1];
        &self.cells[own]
    }
}
