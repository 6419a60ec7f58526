//! Scoring one row at a time.

use super::{Pipeline, Prediction, Predictions};
use pml_frame::{RowScratch, Tolerated};
use pml_model::{Result, Samples};
use pml_tensor::{Tensor, threads};
use serde::Serialize;

/// From this many rows on, an estimator is quicker given all of them at once.
const MANY_ROWS: usize = 16;

/// A pipeline with the scratch space to score single rows.
#[derive(Debug)]
pub struct Scorer {
    pipeline: Pipeline,
    features: RowScratch,
    margins: RowScratch,
    values: Vec<f64>,
    ranges: Vec<f64>,
    scale_inputs: Vec<f64>,
    tolerated: Vec<Tolerated>,
}

impl Scorer {
    pub(super) fn new(pipeline: Pipeline) -> Self {
        Self {
            features: RowScratch::new().with_missing_keys_as_gaps(pipeline.missing_keys_as_gaps),
            margins: RowScratch::new(),
            values: vec![0.0; pipeline.labels.width()],
            ranges: vec![0.0; pipeline.labels.range_width()],
            scale_inputs: Vec::new(),
            tolerated: Vec::new(),
            pipeline,
        }
    }

    /// Scores a struct or a map whose keys are column names, exactly as in a table.
    ///
    /// Numbers may come as strings with a decimal point, and dates as ISO text. `None` is a missing
    /// value.
    ///
    /// # Errors
    /// If a needed key is absent, or a value is one that [`Pipeline::predict`] would refuse.
    pub fn predict(&mut self, row: &(impl Serialize + ?Sized)) -> Result<Prediction<'_>> {
        self.estimate(row)?;
        let Pipeline { preprocessor, labels, .. } = &self.pipeline;
        labels.reorder(&mut self.values);
        self.tolerated = self.features.tolerated(preprocessor);
        Ok(Prediction {
            labels,
            values: &self.values,
            ranges: &self.ranges,
            tolerated: &self.tolerated,
        })
    }

    /// What [`predict`](Self::predict) gives for each of `rows`, in less time if they are many. It
    /// starts no thread, and leaves mapped trees in their file.
    ///
    /// # Errors
    /// As `predict`, naming the row.
    pub fn predict_all(
        &mut self,
        rows: impl IntoIterator<Item: Serialize, IntoIter: ExactSizeIterator>,
    ) -> Result<Predictions> {
        let rows = rows.into_iter();
        let count = rows.len();
        let pipeline = self.pipeline.clone();
        let at_once =
            count >= MANY_ROWS && pipeline.margins.is_none() && !has_mapped_trees(&pipeline);
        let mut tolerated = Vec::new();
        // The rows' features if they are scored at once, and otherwise their predictions.
        let mut numbers = Vec::new();
        let mut ranges = Vec::new();
        for (row, number) in rows.zip(1..) {
            let found = match at_once {
                true => pipeline.preprocessor.transform_row(&row, &mut self.features),
                false => self.estimate(&row).map(|()| &self.values[..]),
            };
            numbers.extend_from_slice(found.map_err(|error| error.at_row(number))?);
            if !at_once {
                ranges.extend_from_slice(&self.ranges);
            }
            Tolerated::accumulate(&mut tolerated, &self.features.tolerated(&pipeline.preprocessor));
        }
        let values = if at_once {
            let samples = Samples::from_rows(&numbers, pipeline.estimator.features())?;
            let values = threads::with_count(1, || pipeline.estimate(&samples, None))??;
            if !self.ranges.is_empty() {
                ranges = threads::with_count(1, || pipeline.ranges(&samples, None, &values))??;
            }
            values
        } else {
            Tensor::from_vec(numbers, &[count, pipeline.labels.width()])?
        };
        Predictions::new(pipeline.labels, values, ranges, tolerated)
    }

    /// Leaves the row's predictions in `values`, in the estimator's order of classes, and in `ranges`.
    fn estimate(&mut self, row: &(impl Serialize + ?Sized)) -> Result<()> {
        let Pipeline { preprocessor, margins, .. } = &self.pipeline;
        let features = preprocessor.transform_row(row, &mut self.features)?;
        let Some(margins) = margins else {
            self.pipeline.estimate_row(features, &mut self.values)?;
            return self.pipeline.ranges_of_row(
                features,
                self.values[0],
                &mut self.ranges,
                &mut self.scale_inputs,
            );
        };
        let samples = Samples::from_rows(features, features.len())?;
        let margins = margins.read_row(row, &mut self.margins)?;
        let values = self.pipeline.estimate(&samples, Some(margins))?;
        self.ranges = self.pipeline.ranges(&samples, Some(margins), &values)?;
        self.values = values.to_vec()?;
        Ok(())
    }
}

#[cfg(feature = "gbdt")]
fn has_mapped_trees(pipeline: &Pipeline) -> bool {
    pipeline.forest().is_some_and(pml_gbdt::Forest::is_mapped)
}

#[cfg(not(feature = "gbdt"))]
fn has_mapped_trees(_: &Pipeline) -> bool {
    false
}
