//! A node's histogram of one feature group, as the split search reads it.

use super::blocks::{BinBlock, DenseHistogram, cell, set_cell};
use super::sparse::SparseHistogram;
use crate::binning::{FeatureGroup, GroupRows};
use crate::grow::sums::Sums;
use fearless_simd::prelude::*;

/// Room for the cells of one sparse feature.
pub(crate) type FeatureBlocks = Vec<BinBlock>;

pub(crate) enum Histogram {
    Dense(DenseHistogram),
    Sparse(SparseHistogram),
}

impl Histogram {
    /// The sums over all its rows. It must be dense.
    pub(crate) fn total(&self, group: &FeatureGroup) -> Sums {
        let Self::Dense(histogram) = self else { unreachable!("the groups are dense") };
        let cells = group.cells_of(0);
        cell(histogram.blocks(cells.clone()), cells.len() - 1)
    }

    /// The features that can leave `min_rows` on both sides of a split, by their place in `group`.
    /// Each comes with its slot for [`Self::totals_in`].
    #[inline(always)]
    pub(crate) fn splittable(
        &self,
        group: &FeatureGroup,
        min_rows: usize,
    ) -> impl Iterator<Item = (usize, usize)> {
        let (dense, sparse) = match self {
            Self::Dense(_) => (0..group.features.len(), &[][..]),
            Self::Sparse(histogram) => (0..0, &histogram.present[..]),
        };
        // One side of a split has only rows that store the feature.
        let sparse =
            sparse.iter().enumerate().filter(move |(_, own)| own.rows as usize >= min_rows);
        dense.map(|at| (at, at)).chain(sparse.map(|(slot, own)| (own.at as usize, slot)))
    }

    /// The running totals of the feature in `slot`, for a node with these `sums`.
    #[inline(always)]
    pub(crate) fn totals_in<'a, S: Simd>(
        &'a self,
        simd: S,
        group: &FeatureGroup,
        slot: usize,
        sums: Sums,
        room: &'a mut FeatureBlocks,
    ) -> &'a [BinBlock] {
        match (self, &group.rows) {
            (Self::Dense(histogram), _) => histogram.blocks(group.cells_of(slot)),
            (Self::Sparse(histogram), GroupRows::Sparse(rows)) => {
                let feature = histogram.present[slot];
                let at = feature.at as usize;
                room.resize(group.cells_of(at).len() / 16, BinBlock::default());
                histogram.with_zeros(simd, feature, rows.zero_bins[at], sums, room);
                room
            }
            _ => unreachable!("a histogram is of its group's kind"),
        }
    }

    /// The same for any binned feature of `group`.
    #[inline(always)]
    pub(crate) fn totals<'a, S: Simd>(
        &'a self,
        simd: S,
        group: &FeatureGroup,
        column: usize,
        sums: Sums,
        room: &'a mut FeatureBlocks,
    ) -> &'a [BinBlock] {
        let at = column - group.features.start;
        let (Self::Sparse(histogram), GroupRows::Sparse(rows)) = (self, &group.rows) else {
            return self.totals_in(simd, group, at, sums, room);
        };
        if let Ok(slot) = histogram.present.binary_search_by_key(&at, |own| own.at as usize) {
            return self.totals_in(simd, group, slot, sums, room);
        }
        let cells = group.cells_of(at).len();
        room.resize(cells / 16, BinBlock::default());
        for bin in 0..cells {
            let has_zeros = bin >= usize::from(rows.zero_bins[at]);
            set_cell(room, bin, if has_zeros { sums } else { Sums::default() });
        }
        room
    }
}
