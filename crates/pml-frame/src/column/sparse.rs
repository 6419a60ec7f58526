//! Columns that hold only their cells that are not zero.

use super::{Cells, Column, Formatting};
use crate::ColumnType;
use arrow_array::UInt64Array;
use pml_model::internal::ColumnView;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) struct SparseCells {
    pub(super) len: usize,
    /// Ascending.
    pub(crate) rows: Vec<u32>,
    pub(crate) values: Vec<f64>,
}

/// The rows to take from each column of a table.
pub(crate) struct TakenRows {
    pub(super) indices: UInt64Array,
    /// Pairs of an old row and a new one, in order. Only sparse columns need them.
    by_old_row: OnceLock<Vec<(u32, u32)>>,
}

impl From<UInt64Array> for TakenRows {
    fn from(indices: UInt64Array) -> Self {
        Self { indices, by_old_row: OnceLock::new() }
    }
}

impl SparseCells {
    fn new(len: usize, stored: impl IntoIterator<Item = (u32, f64)>) -> Arc<Self> {
        let (rows, values) = stored.into_iter().unzip();
        Arc::new(Self { len, rows, values })
    }

    pub(super) fn view(&self) -> ColumnView<'_> {
        ColumnView::Sparse { rows: &self.rows, values: &self.values }
    }

    pub(super) fn slice(&self, rows: Range<usize>) -> Arc<Self> {
        let mut stored = Vec::new();
        let keep = |row, value| stored.push(((row - rows.start) as u32, value));
        self.view().for_each_stored(rows.clone(), keep);
        Self::new(rows.len(), stored)
    }

    pub(super) fn take(&self, taken: &TakenRows) -> Arc<Self> {
        let pairs = taken.by_old_row.get_or_init(|| {
            let old_rows = taken.indices.values().iter().map(|&row| row as u32);
            let mut pairs: Vec<(u32, u32)> = old_rows.zip(0..).collect();
            pairs.sort_unstable();
            pairs
        });
        let mut stored = Vec::new();
        for (&row, &value) in self.rows.iter().zip(&self.values) {
            let first = pairs.partition_point(|&(old, _)| old < row);
            let copies = pairs[first..].iter().take_while(|&&(old, _)| old == row);
            stored.extend(copies.map(|&(_, new)| (new, value)));
        }
        stored.sort_unstable_by_key(|&(row, _)| row);
        Self::new(pairs.len(), stored)
    }
}

impl Column {
    /// Floats, of which only those that `feature` stores are held.
    pub(crate) fn sparse(name: String, feature: ColumnView<'_>, len: usize) -> Self {
        let mut stored = Vec::new();
        feature.for_each_stored(0..len, |row, value| stored.push((row as u32, value)));
        let cells = Cells::Sparse(SparseCells::new(len, stored));
        Self { name, column_type: ColumnType::Float, cells, formatting: Formatting::default() }
    }

    /// `pieces` of numbers end to end, of which only those that are not zero are held.
    pub(super) fn concat_sparse(pieces: &[&Self]) -> Self {
        let mut stored = Vec::new();
        let mut len = 0;
        for piece in pieces {
            let mut keep = |row: usize, value| stored.push(((len + row) as u32, value));
            match piece.sparse_cells() {
                Some(cells) => cells.view().for_each_stored(0..cells.len, keep),
                None => {
                    let values = piece.plain_numbers();
                    let filled = values.iter().enumerate().filter(|(_, value)| **value != 0.0);
                    filled.for_each(|(row, &value)| keep(row, value));
                }
            }
            len += piece.len();
        }
        let cells = Cells::Sparse(SparseCells::new(len, stored));
        Self {
            column_type: ColumnType::Float,
            ..pieces[0].with_cells(cells, Formatting::default())
        }
    }

    pub(crate) fn sparse_cells(&self) -> Option<&SparseCells> {
        match &self.cells {
            Cells::Sparse(cells) => Some(cells),
            _ => None,
        }
    }
}
