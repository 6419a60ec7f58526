//! Binned rows with their labels: all that boosting reads.

use super::inputs::{Inputs, with_threads_for};
use crate::binning::{BinnedDataset, Columns};
use crate::labels::OwnedLabels;
use crate::settings::GbdtSettings;
use pml_model::{Result, TrainingData};
use pml_tensor::threads;
use std::sync::Arc;

/// A [`BinnedDataset`] with its labels, and perhaps validation rows in the same bins. Clones share
/// all of it. Any trainer with the same setting `bins` can train on it, through `fit_binned`.
#[derive(Clone)]
pub struct BinnedTrainingData {
    pub(super) dataset: Arc<BinnedDataset>,
    pub(super) labels: Arc<OwnedLabels>,
    pub(super) validation: Option<Arc<BinnedValidation>>,
}

/// Validation rows are only routed to leaves, so they need no feature groups.
pub(super) struct BinnedValidation {
    pub(super) columns: Columns,
    pub(super) labels: OwnedLabels,
}

impl BinnedTrainingData {
    /// Bins the rows by the `bins` of `settings`. The features of `training` are freed, unless a
    /// clone holds them. Boosters stop early on `validation`.
    ///
    /// # Errors
    /// If a setting or a category code is invalid, the validation rows differ in shape, or the rows
    /// are too many for boosting or for the memory.
    pub fn new(
        training: TrainingData,
        validation: Option<&TrainingData>,
        settings: &GbdtSettings,
    ) -> Result<Self> {
        threads::try_count()?;
        settings.check()?;
        let inputs = Inputs::of(&training, validation);
        inputs.check_row_count()?;
        inputs.check_validation_shape()?;
        inputs.check_memory()?;
        let cells = inputs.cells;
        with_threads_for(cells, || Self::bin(training, validation, settings.bins_or_default()))
    }

    /// [`Self::new`] for inputs that have been checked.
    pub(super) fn bin(
        training: TrainingData,
        validation: Option<&TrainingData>,
        max_bins: usize,
    ) -> Result<Self> {
        let labels = Arc::new(OwnedLabels::of(&training));
        let samples = training.samples().clone();
        drop(training);
        let dataset = Arc::new(BinnedDataset::new(samples, max_bins)?);
        let validation = match validation {
            Some(data) => {
                let columns = dataset.bin_alike(data.samples())?;
                Some(Arc::new(BinnedValidation { columns, labels: OwnedLabels::of(data) }))
            }
            None => None,
        };
        Ok(Self { dataset, labels, validation })
    }

    /// The training rows' bins.
    pub fn dataset(&self) -> &Arc<BinnedDataset> {
        &self.dataset
    }

    pub(super) fn inputs(&self) -> Inputs<'_> {
        let validation = self.validation.as_ref().map(|rows| rows.labels.view());
        Inputs {
            category_counts: &self.dataset.category_counts,
            cells: self.dataset.columns.stored(),
            training: self.labels.view(),
            validation,
            validation_features: validation.map(|_| self.dataset.features()),
        }
    }
}

impl std::fmt::Debug for BinnedTrainingData {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("BinnedTrainingData").field("dataset", &self.dataset).finish_non_exhaustive()
    }
}
