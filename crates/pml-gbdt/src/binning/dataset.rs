//! A table's features as bins.

use super::columns::Columns;
use super::group::{FeatureGroup, feature_groups};
use super::mapper::{BinMapper, fit_mappers};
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
}

impl BinnedDataset {
    pub(crate) fn new(samples: Samples, max_bins: usize) -> Result<Self> {
        let mappers = fit_mappers(&samples, max_bins)?;
        let columns = Columns::new(level(), &samples, &mappers)?;
        let category_counts = samples.category_counts().to_vec();
        // Freeing the floats before the second copy of the bins is made lowers the peak.
        drop(samples);
        let groups = feature_groups(&columns, &mappers)?;
        Ok(Self { mappers, columns, groups, category_counts, max_bins })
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
