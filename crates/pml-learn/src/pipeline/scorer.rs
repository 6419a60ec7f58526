//! Scoring one row at a time.

use super::{Pipeline, Prediction};
use pml_frame::{RowScratch, Tolerated};
use pml_model::{Result, Samples};
use serde::Serialize;

/// A pipeline with the scratch space to score single rows.
#[derive(Debug)]
pub struct Scorer {
    pipeline: Pipeline,
    features: RowScratch,
    margins: RowScratch,
    values: Vec<f64>,
    tolerated: Vec<Tolerated>,
}

impl Scorer {
    pub(super) fn new(pipeline: Pipeline) -> Self {
        let values = vec![0.0; pipeline.labels.width()];
        let features = RowScratch::new().with_missing_keys_as_gaps(pipeline.missing_keys_as_gaps);
        Self { pipeline, features, margins: RowScratch::new(), values, tolerated: Vec::new() }
    }

    /// Scores a struct or a map whose keys are column names, exactly as in a table.
    ///
    /// Numbers may come as strings with a decimal point, and dates as ISO text. `None` is a missing
    /// value.
    ///
    /// # Errors
    /// If a needed key is absent, or a value is one that [`Pipeline::predict`] would refuse.
    pub fn predict(&mut self, row: &(impl Serialize + ?Sized)) -> Result<Prediction<'_>> {
        let Pipeline { preprocessor, estimator, labels, margins, .. } = &self.pipeline;
        let features = preprocessor.transform_row(row, &mut self.features)?;
        if let Some(margins) = margins {
            let samples = Samples::from_rows(features, features.len())?;
            let margins = margins.read_row(row, &mut self.margins)?;
            self.values = self.pipeline.estimate(&samples, Some(margins))?.to_vec()?;
        } else {
            estimator.predict_row(features, &mut self.values)?;
        }
        labels.reorder(&mut self.values);
        self.tolerated = self.features.tolerated(preprocessor);
        Ok(Prediction { labels, values: &self.values, tolerated: &self.tolerated })
    }
}
