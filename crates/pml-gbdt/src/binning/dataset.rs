//! A table's features as bins.

use super::columns::Columns;
use super::group::{FeatureGroup, feature_groups};
use super::mapper::{BinMapper, fit_mappers};
use crate::placement::Placement;
use pml_model::{Result, Samples};
use pml_tensor::internal::simd::level;

/// The features of some rows at one byte a value, as in LightGBM's `Dataset`. It holds no labels,
/// and depends on no setting but `bins`, so any number of boosters can share it.
pub struct BinnedDataset {
    /// One for each feature that is not the same in all rows.
    pub(crate) mappers: Vec<BinMapper>,
    /// The bins by column, in the order of the mappers.
    pub(crate) columns: Columns,
    /// The same bins by row.
    pub(crate) groups: Vec<FeatureGroup>,
    pub(crate) category_counts: Vec<usize>,
    pub(crate) max_bins: usize,
    pub(crate) placement: Placement,
}

impl BinnedDataset {
    pub(crate) fn new(samples: Samples, max_bins: usize) -> Result<Self> {
        // The floats are freed before the second copy of the bins is made, which lowers the peak.
        Self::by_column(samples, max_bins)?.grouped()
    }

    /// The bins without their feature groups.
    pub(crate) fn by_column(samples: Samples, max_bins: usize) -> Result<Self> {
        let mappers = fit_mappers(&samples, max_bins)?;
        let columns = Columns::new(level(), &samples, &mappers)?;
        let category_counts = samples.category_counts().to_vec();
        let placement = Placement::whole(columns.rows);
        Ok(Self { mappers, columns, groups: Vec::new(), category_counts, max_bins, placement })
    }

    /// The bins of a dense `sample`, with room for the rows of `placement`. Those are then
    /// [written](Self::write) and [grouped](Self::grouped).
    pub(crate) fn unfilled(
        sample: &Samples,
        max_bins: usize,
        placement: Placement,
    ) -> Result<Self> {
        let mappers = fit_mappers(sample, max_bins)?;
        let columns = Columns::zeroed(&placement, mappers.len())?;
        let category_counts = sample.category_counts().to_vec();
        Ok(Self { mappers, columns, groups: Vec::new(), category_counts, max_bins, placement })
    }

    /// Bins `samples` as the rows from `first` on.
    pub(crate) fn write(&mut self, samples: &Samples, first: usize) {
        self.columns.write(level(), &self.placement, samples, &self.mappers, first);
    }

    pub(crate) fn grouped(self) -> Result<Self> {
        Ok(Self { groups: feature_groups(&self.placement, &self.columns, &self.mappers)?, ..self })
    }

    /// Other rows of the same features, in this dataset's bins.
    pub(crate) fn bin_alike(&self, samples: &Samples) -> Result<Columns> {
        Columns::new(level(), samples, &self.mappers)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.rows
    }

    /// The number of features, constant ones included.
    pub fn features(&self) -> usize {
        self.category_counts.len()
    }
}

impl std::fmt::Debug for BinnedDataset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("BinnedDataset");
        fields.field("rows", &self.rows()).field("features", &self.features());
        fields.field("max_bins", &self.max_bins).finish_non_exhaustive()
    }
}
