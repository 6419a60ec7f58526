//! Outliers of the target under squared error.

use crate::Estimator;
use crate::families::family::OutlierProbe;
use crate::models::forest_estimator;
use pml_gbdt::{GbdtSettings, GbdtTrainer, internal};
use pml_model::{Result, TrainingData};
use std::ops::RangeInclusive;

pub(super) struct SquaredErrorProbe;

impl OutlierProbe for SquaredErrorProbe {
    fn inlier_range(&self, targets: &[f64]) -> Option<RangeInclusive<f64>> {
        internal::inlier_range(targets).map(|(low, high)| low..=high)
    }

    fn check_targets(&self, targets: &[f64]) -> Result<()> {
        internal::check_squared_targets(targets)
    }

    fn fit(&self, data: &TrainingData) -> Result<Box<dyn Estimator>> {
        // Small leaves can single out the outliers, if the features allow it.
        let settings = GbdtSettings::new().with_min_leaf_rows(2);
        forest_estimator(GbdtTrainer::new(settings).fit(data)?)
    }

    fn advice(&self) -> &'static str {
        "remove them or set objective to huber"
    }
}
