//! A sample of the rows that outlives training, for the profile and the scale of the intervals.

use crate::Pipeline;
use crate::models::{ForeignEstimator, memorizes, needs_typical_row};
use crate::profile::{Profile, typical_value};
use crate::task::LabeledData;
use crate::uncertainty::ScaleFeatures;
use pml_frame::internal::{has_sparse_columns, uses_target};
use pml_frame::{Dataset, Preprocessor};
use pml_model::Result;
use pml_model::internal::{Weights, queries_of};
use pml_tensor::Rng;
use std::any::Any;

/// How large a sample is: about this many cells, in a number of rows from 1,000 up to a limit.
#[derive(Clone, Copy)]
pub(super) struct SampleSize {
    cells: usize,
    max_rows: usize,
}

impl SampleSize {
    pub(super) const PROFILE: Self = Self { cells: 400_000, max_rows: 10_000 };
    pub(super) const SCALE: Self = Self { cells: 2_000_000, max_rows: 50_000 };
}

pub(super) struct RowSample {
    /// Their places in the table, ascending.
    rows: Vec<usize>,
    data: Dataset,
    query_rows: f64,
}

impl RowSample {
    /// One row at random from each of many equal runs of the rows that have weight.
    pub(super) fn draw(
        table: &LabeledData,
        columns: usize,
        size: SampleSize,
        seed: u64,
    ) -> Result<Self> {
        let weights = Weights(table.data.weights());
        let counted = || (0..table.data.rows()).filter(|&row| weights.of(row) > 0.0);
        let total = counted().count();
        let count = (size.cells / columns.max(1)).clamp(1000, size.max_rows).min(total);
        let mut rng = Rng::new(seed);
        let mut candidates = counted();
        let mut passed = 0;
        let mut rows = Vec::with_capacity(count);
        for run in 0..count {
            let start = run * total / count;
            let chosen = start + rng.below((run + 1) * total / count - start);
            rows.extend(candidates.nth(chosen - passed));
            passed = chosen + 1;
        }
        let query_rows = queries_of(&table.target).map_or(0.0, |queries| {
            let squares: f64 = queries.iter().map(|own| own.len() as f64 * own.len() as f64).sum();
            squares / table.data.rows() as f64
        });
        Ok(Self { data: table.data.take(&rows)?, rows, query_rows })
    }

    pub(super) fn scale_features(self, preprocessor: &Preprocessor) -> Result<ScaleFeatures> {
        let lenient = preprocessor.clone().with_strict(false);
        let features = preprocessor.features();
        // The scale reads its features dense, so for sparse rows it goes by the prediction alone.
        let is_sparse = has_sparse_columns(self.data.frame());
        let is_usable = |&at: &usize| !is_sparse && !uses_target(&features[at]);
        Ok(ScaleFeatures {
            rows: self.rows,
            groups: self.data.groups().map(Vec::from),
            samples: lenient.transform(&self.data)?.samples().clone(),
            usable: (0..features.len()).filter(is_usable).collect(),
        })
    }

    /// The profile of `pipeline`, which learnt from these rows. A model is surer of its own rows than
    /// of new ones, so it takes `held_out` predictions if there are any.
    pub(super) fn profile(self, pipeline: &Pipeline, held_out: Option<&[f64]>) -> Result<Profile> {
        let lenient = pipeline.preprocessor().clone().with_strict(false);
        let transformed = lenient.transform(&self.data)?;
        let samples = transformed.samples();
        let mut profile = Profile::of_columns(&lenient, &self.data, transformed.tolerated())?;
        profile.query_rows = self.query_rows;
        let width = pipeline.labels.width();
        if let Some(predicted) = held_out {
            profile.add_predictions(predicted, width);
        } else if pipeline.labels.has_one_target()
            && !memorizes(pipeline.estimator())
            && !(pipeline.estimator() as &dyn Any).is::<ForeignEstimator>()
        {
            profile
                .add_predictions(&pipeline.estimate_table(&self.data, samples)?.to_vec()?, width);
        }
        if needs_typical_row(pipeline.estimator()) {
            profile.typical_row =
                (0..samples.features()).map(|at| typical_value(samples, at)).collect();
        }
        Ok(profile)
    }
}
