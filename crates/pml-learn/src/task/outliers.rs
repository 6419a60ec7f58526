//! Targets that are absurdly far from all others, such as a 999999999 that stands for "unknown".
//!
//! Under squared error a few of them outweigh the whole table. Where the features single them out
//! they do no harm and are learnt; where they do not, `auto` winsorizes them.

use super::data::{LabeledData, in_source_rows};
use super::spec::{HOLD_OUT_SHARE, TaskSpec};
use crate::families::OutlierProbe;
use crate::models;
use pml_frame::SplitBy;
use pml_model::{OutputKind, Result, Target};
use std::fmt;
use std::ops::RangeInclusive;

/// Winsorizing must cut the error on the inliers by this factor.
const MIN_ERROR_RATIO: f64 = 1.5;

/// The range of the ordinary targets, and how many lie outside it.
#[derive(Clone)]
pub(crate) struct TargetOutliers {
    inlier_range: RangeInclusive<f64>,
    count: usize,
    probe: &'static dyn OutlierProbe,
}

impl TargetOutliers {
    pub(crate) fn find(probe: &'static dyn OutlierProbe, target: &Target) -> Option<Self> {
        if target.output_kind() != OutputKind::Number {
            return None;
        }
        let inlier_range = probe.inlier_range(target.values())?;
        let count = target.values().iter().filter(|value| !inlier_range.contains(value)).count();
        Some(Self { inlier_range, count, probe })
    }

    /// Whether they make the predictions for the other rows worse. A quick model is trained with
    /// and without winsorizing, and scored on held-out inliers.
    pub(crate) fn are_harmful(&self, spec: &TaskSpec, table: &LabeledData) -> Result<bool> {
        let targets = table.target.values();
        // The probe would name a row of its own part of the table.
        self.probe.check_targets(targets)?;
        let split = table.data.split(&SplitBy::Random, HOLD_OUT_SHARE, spec.seed())?;
        let is_inlier = |&row: &usize| self.inlier_range.contains(&targets[row]);
        let (inliers, outliers): (Vec<usize>, Vec<usize>) =
            split.valid().iter().copied().partition(is_inlier);
        if inliers.is_empty() {
            return Ok(false);
        }
        let training_rows = [split.train(), &outliers].concat();
        let training = table.take(&training_rows)?;
        let valid = table.take(&inliers)?;
        let absolute_error = |training: &LabeledData| -> Result<f64> {
            let prepared = spec.prepare(training, Some(&valid), &spec.options)?;
            let model = self.probe.fit(&prepared.training);
            let model = model.map_err(|error| in_source_rows(error, &training_rows))?;
            let data = prepared.validation.expect("prepared with validation rows");
            let predicted = models::predict(&*model, data.samples(), data.margins())?;
            let pairs = predicted.to_vec::<f64>()?.into_iter().zip(valid.target.values());
            Ok(pairs.map(|(predicted, truth)| (predicted - truth).abs()).sum())
        };
        let error_as_given = absolute_error(&training)?;
        let error_winsorized = absolute_error(&self.winsorize(&training)?)?;
        Ok(error_as_given > MIN_ERROR_RATIO * error_winsorized)
    }

    /// `rows` with their targets clipped to the range of the inliers.
    pub(crate) fn winsorize(&self, rows: &LabeledData) -> Result<LabeledData> {
        let clip =
            |target: &f64| target.clamp(*self.inlier_range.start(), *self.inlier_range.end());
        let target = Target::numbers(rows.target.values().iter().map(clip).collect())?;
        Ok(LabeledData { data: rows.data.clone(), target })
    }

    pub(crate) fn winsorized_warning(&self) -> String {
        format!(
            "{self}, and they blurred the other rows, so training clipped them to that range; the \
             preset plain keeps them"
        )
    }

    pub(crate) fn kept_warning(&self) -> String {
        format!("{self}; if they are mistakes, {}", self.probe.advice())
    }
}

impl fmt::Display for TargetOutliers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.count;
        let low = self.inlier_range.start();
        let high = self.inlier_range.end();
        write!(f, "{count} targets lie far outside the range of the rest, {low:?} to {high:?}")
    }
}
