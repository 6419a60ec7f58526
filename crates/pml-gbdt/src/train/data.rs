//! Binned rows with their labels: all that boosting reads.

use super::inputs::{Inputs, with_threads_for};
use crate::binning::{BinnedDataset, Columns};
use crate::labels::{OwnedLabels, RowLabels};
use crate::paging::Buffer;
use crate::settings::GbdtSettings;
use pml_model::{Result, TrainingData};
use pml_tensor::threads;
use std::sync::Arc;

/// A [`BinnedDataset`] with its labels, and perhaps validation rows in the same bins. Clones share
/// all of it. Any trainer with the same setting `bins` can train on it, through `fit_binned`.
#[derive(Clone)]
pub struct BinnedTrainingData {
    pub(super) dataset: Arc<BinnedDataset>,
    /// Those of all rows, or of a sample if they were `streamed`.
    pub(super) labels: Arc<OwnedLabels>,
    pub(super) streamed: Option<Arc<StreamedLabels>>,
    pub(super) validation: Option<Arc<BinnedValidation>>,
}

/// What [`RowLabels`] shows of rows that came in batches.
pub(super) struct StreamedLabels {
    pub(super) targets: Buffer<f64>,
    pub(super) weights: Option<Buffer<f64>>,
    pub(super) margins: Option<Buffer<f64>>,
    pub(super) uses: Option<Buffer<u8>>,
    /// Whether any rank's rows are for validation.
    pub(super) has_held_out_rows: bool,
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
        Inputs::check_row_count(training.rows())?;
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
        let labels = OwnedLabels::of(&training);
        let samples = training.samples().clone();
        drop(training);
        Self::assemble(BinnedDataset::new(samples, max_bins)?, labels, None, validation)
    }

    pub(super) fn assemble(
        dataset: BinnedDataset,
        labels: OwnedLabels,
        streamed: Option<StreamedLabels>,
        validation: Option<&TrainingData>,
    ) -> Result<Self> {
        let validation = match validation {
            Some(data) => {
                let columns = dataset.bin_alike(data.samples())?;
                Some(Arc::new(BinnedValidation { columns, labels: OwnedLabels::of(data) }))
            }
            None => None,
        };
        let streamed = streamed.map(Arc::new);
        Ok(Self { dataset: Arc::new(dataset), labels: Arc::new(labels), streamed, validation })
    }

    pub(super) fn row_labels(&self) -> RowLabels<'_> {
        let Some(labels) = &self.streamed else { return self.labels.view().into() };
        RowLabels {
            targets: &labels.targets,
            weights: labels.weights.as_deref(),
            margins: labels.margins.as_deref(),
            uses: labels.uses.as_deref(),
        }
    }

    /// The training rows' bins.
    pub fn dataset(&self) -> &Arc<BinnedDataset> {
        &self.dataset
    }

    pub(super) fn inputs(&self) -> Inputs<'_> {
        let validation = self.validation.as_ref().map(|rows| rows.labels.view());
        Inputs {
            category_counts: &self.dataset.category_counts,
            cells: self.labels.view().rows() * self.dataset.columns.stored_per_row(),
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
