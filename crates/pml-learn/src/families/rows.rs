//! The dataset of a family that reads its features as they are, many times over.

use super::family::FitData;
use pml_model::internal::Spool;
use pml_model::{Result, TrainingData};
use std::sync::Arc;

pub(crate) struct FeatureRows {
    pub(super) training: TrainingData,
    pub(super) validation: Option<TrainingData>,
    /// Of a large table, `training` is only a sample of these.
    pub(super) spool: Option<Arc<Spool>>,
}

impl FeatureRows {
    pub(super) fn new(data: FitData<'_>) -> Result<Self> {
        let FitData { training, validation, all_rows, .. } = data;
        let spool = all_rows.map(|rows| Spool::new(&*rows, &training).map(Arc::new)).transpose()?;
        Ok(Self { training, validation, spool })
    }
}
