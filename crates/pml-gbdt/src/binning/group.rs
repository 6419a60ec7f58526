//! Feature groups: the features that share a histogram, with their bins by row.

use super::bundle::BundledRows;
use super::columns::Columns;
use super::mapper::BinMapper;
use super::sparse::SparseRows;
use crate::paging::WINDOW_BYTES;
use crate::placement::Placement;
use pml_model::{Reduction, Result};
use pml_tensor::internal::parallel;
use std::ops::Range;

/// A group of sparse features has about this many cells, so that they stay in the cache.
const SPARSE_GROUP_CELLS: usize = 1 << 16;
/// Each group costs an offset for every row, so it has at least this many values a row.
const MIN_VALUES_PER_ROW: usize = 4;

/// Some neighbouring features, and where their histogram cells lie.
pub(crate) struct FeatureGroup {
    pub(crate) features: Range<usize>,
    pub(crate) rows: GroupRows,
    /// Each feature's first cell, then the end. Features take whole blocks of sixteen cells.
    starts: Vec<usize>,
}

pub(crate) enum GroupRows {
    Dense(BundledRows),
    Sparse(SparseRows),
}

impl FeatureGroup {
    /// The cells of the group's `at`th feature.
    #[inline(always)]
    pub(crate) fn cells_of(&self, at: usize) -> Range<usize> {
        self.starts[at]..self.starts[at + 1]
    }

    pub(crate) fn cells(&self) -> usize {
        self.starts[self.features.len()]
    }

    pub(crate) fn is_dense(&self) -> bool {
        matches!(self.rows, GroupRows::Dense(_))
    }
}

fn cell_count(mapper: &BinMapper) -> usize {
    (mapper.missing_bin() + 1).next_multiple_of(16)
}

fn first_cells(mappers: &[BinMapper]) -> Vec<usize> {
    let mut starts = vec![0];
    for (at, mapper) in mappers.iter().enumerate() {
        starts.push(starts[at] + cell_count(mapper));
    }
    starts
}

/// All of `columns`, in as few groups as hold them.
pub(super) fn feature_groups(
    placement: &Placement,
    columns: &Columns,
    mappers: &[BinMapper],
) -> Result<Vec<FeatureGroup>> {
    let is_large = columns.rows * columns.dense > 1 << 20;
    let highest_of = |bins: &[u8]| {
        placement.touch(2);
        bins.iter().fold(1, |highest, &bin| highest.max(bin))
    };
    let mut highest = parallel::map(is_large, 0..columns.dense, |column| {
        i64::from(
            columns.dense_column(column).chunks(WINDOW_BYTES).map(highest_of).fold(1, u8::max),
        )
    });
    placement.ranks.reduce(&mut highest, Reduction::Max)?;
    let num_bins: Vec<usize> = highest.into_iter().map(|bin| 1 + bin as usize).collect();
    let mut groups = Vec::new();
    let mut first = 0;
    while first < columns.dense {
        let rows = BundledRows::new(placement, columns, &num_bins, first)?;
        let features = first..first + rows.num_bins.len();
        let starts = first_cells(&mappers[features.clone()]);
        first = features.end;
        groups.push(FeatureGroup { features, rows: GroupRows::Dense(rows), starts });
    }
    groups.extend(parallel::map(true, sparse_runs(columns, mappers), |features| {
        let starts = first_cells(&mappers[features.clone()]);
        let own = &columns.sparse[features.start - columns.dense..][..features.len()];
        let rows = GroupRows::Sparse(SparseRows::new(own, &starts, columns.rows));
        FeatureGroup { features, rows, starts }
    }));
    Ok(groups)
}

/// The features of each sparse group.
fn sparse_runs(columns: &Columns, mappers: &[BinMapper]) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut first = columns.dense;
    let mut cells = 0;
    let mut stored = 0;
    for (column, feature) in columns.sparse.iter().zip(columns.dense..) {
        cells += cell_count(&mappers[feature]);
        stored += column.stored();
        let is_full = cells >= SPARSE_GROUP_CELLS && stored >= MIN_VALUES_PER_ROW * columns.rows;
        if is_full || feature + 1 == mappers.len() {
            runs.push(first..feature + 1);
            first = feature + 1;
            cells = 0;
            stored = 0;
        }
    }
    runs
}
