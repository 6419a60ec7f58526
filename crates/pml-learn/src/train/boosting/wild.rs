//! Targets that are absurdly far from all others, such as a 999999999 that stands for "unknown".
//!
//! Under squared error a few of them outweigh the whole table. Where the features single them out
//! they do no harm and are learnt; where they do not, `auto` clips them.

use super::{Boosting, in_table, predict};
use crate::train::hold_out::HOLD_OUT;
use crate::train::problem::{Problem, Rows};
use pml_frame::SplitBy;
use pml_gbdt::internal::{check_squared_targets, inlier_range};
use pml_gbdt::{GbdtSettings, GbdtTrainer, RegressionObjective};
use pml_model::{Result, Target};

/// Clipping must cut the error on the ordinary rows by this factor.
const HARM: f64 = 1.5;

/// The range of the ordinary targets, and how many lie outside it.
pub(super) struct Wild {
    low: f64,
    high: f64,
    count: usize,
}

impl Wild {
    fn find(boosting: &Boosting, rows: &Rows) -> Option<Self> {
        let is_squared = boosting
            .settings
            .objective()
            .is_none_or(|objective| objective == RegressionObjective::Squared);
        if !is_squared || boosting.objective.is_some() || rows.target.class_count().is_some() {
            return None;
        }
        let (low, high) = inlier_range(rows.target.values())?;
        Some(Self {
            low,
            high,
            count: rows.target.values().iter().filter(|&&y| y < low || y > high).count(),
        })
    }

    /// Wild targets that make the predictions for the other rows worse.
    pub(super) fn harmful(
        boosting: &Boosting,
        problem: &Problem,
        rows: &Rows,
    ) -> Result<Option<Self>> {
        let Some(wild) = Self::find(boosting, rows) else { return Ok(None) };
        // The trial would name a row of its own part of the table.
        check_squared_targets(rows.target.values())?;
        let is_tame = |row: &usize| (wild.low..=wild.high).contains(&rows.target.values()[*row]);
        let split = rows.data.split(&SplitBy::Random, HOLD_OUT, problem.seed())?;
        let (checked, outliers): (Vec<usize>, Vec<usize>) =
            split.valid().iter().copied().partition(is_tame);
        if checked.is_empty() {
            return Ok(None);
        }
        let trained_on = [split.train(), &outliers].concat();
        let training = rows.take(&trained_on)?;
        let checked = rows.take(&checked)?;
        let error = |training: &Rows| -> Result<f64> {
            let prepared = problem.prepare(training, Some(&checked), &problem.options)?;
            let forest = GbdtTrainer::new(GbdtSettings::new().with_min_leaf_rows(2))
                .fit(&prepared.training)
                .map_err(|error| in_table(error, &trained_on))?;
            let predicted =
                prepared.validation.map_or(Ok(Vec::new()), |data| predict(&forest, &data))?;
            Ok(predicted
                .iter()
                .zip(checked.target.values())
                .map(|(found, truth)| (found - truth).abs())
                .sum())
        };
        Ok((error(&training)? > HARM * error(&wild.clip(&training)?)?).then_some(wild))
    }

    pub(super) fn clip(&self, rows: &Rows) -> Result<Rows> {
        let clipped = rows.target.values().iter().map(|target| target.clamp(self.low, self.high));
        Ok(Rows { data: rows.data.clone(), target: Target::numbers(clipped.collect())? })
    }

    pub(super) fn clipping_warning(&self) -> String {
        format!(
            "{self}, and they blurred the other rows, so training clipped them to that range; the preset plain keeps them"
        )
    }
}

impl std::fmt::Display for Wild {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { low, high, count } = self;
        write!(f, "{count} targets lie far outside the range of the rest, {low:?} to {high:?}")
    }
}

/// The warning for a run that keeps its wild targets.
pub(super) fn warning(boosting: &Boosting, rows: &Rows) -> Option<String> {
    Wild::find(boosting, rows)
        .map(|wild| format!("{wild}; if they are mistakes, remove them or set objective to huber"))
}
