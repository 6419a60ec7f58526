//! Evaluating on files, a batch at a time.

use super::eval_report::{EvalOptions, EvalReport};
use super::scored::Scored;
use crate::Pipeline;
use crate::pipeline::labeled_read_options;
use pml_frame::internal::{labelled_rows, missing_target_error};
use pml_frame::{Batches, DataFrame, Dataset, ReadOptions, Tolerated};
use pml_model::{Error, ErrorKind, Result};
use std::path::Path;
use std::time::Instant;

impl Pipeline {
    /// [`evaluate_with`](Self::evaluate_with) on files, folders or patterns. Of each row
    /// a regressor or a classifier keeps only the prediction, the truth, the weight and the segment. Other
    /// models read the columns that they need whole.
    ///
    /// # Errors
    /// As `evaluate_with` and [`Dataset::read`].
    pub fn evaluate_files(
        &self,
        paths: &[impl AsRef<Path>],
        reading: &ReadOptions,
        options: &EvalOptions,
    ) -> Result<EvalReport> {
        if let Some(own) = options.chosen_target(self)? {
            return own.evaluate_files(paths, reading, options);
        }
        self.check_costs(options)?;
        let target = options.target(self);
        if target.is_none() && self.labels.has_one_target() {
            return Err(Error::new(
                ErrorKind::Setting,
                "an imported model does not know its target; name it",
            ));
        }
        let reading = match &options.by {
            Some(column) => reading.clone().with_columns([column]),
            None => reading.clone(),
        };
        let reading = labeled_read_options(self, &reading, target, options.weight.as_deref());
        let Some(target) = target.filter(|_| self.labels.other_kind.is_none()) else {
            let data = Dataset::read(paths, &reading)?;
            let mut report = self.evaluate_with(&data, options)?;
            report.warnings.splice(..0, data.report().warnings().iter().map(ToString::to_string));
            return Ok(report);
        };
        let mut batches = Batches::open(paths, &reading)?;

        let mut parts = Vec::new();
        let mut segments = Vec::new();
        let mut tolerated = Vec::new();
        let mut seconds = 0.0;
        let mut rows_before = 0;
        while let Some(batch) = batches.next().transpose()? {
            if !options.drop_missing_target {
                check_labelled(&batch, &mut batches, target, rows_before)?;
            }
            rows_before += batch.rows();
            let data = options.label(batch, self)?;
            if data.rows() == 0 {
                continue;
            }
            if let Some(name) = &options.by {
                // A copy, since the column would keep its whole batch in memory.
                let column = DataFrame::new(vec![data.column(name)?.clone()])?;
                segments.push(column.take(&Vec::from_iter(0..data.rows()))?);
            }
            let start = Instant::now();
            let predictions = self.predict(&data)?;
            seconds += start.elapsed().as_secs_f64();
            Tolerated::accumulate(&mut tolerated, predictions.tolerated());
            parts.push(Scored::new(&predictions, &data, target)?);
        }
        if parts.is_empty() {
            let error = Error::new(ErrorKind::Data, "the table has no rows");
            return Err(if let [only] = paths { error.in_file(only.as_ref()) } else { error });
        }

        let of_reading = batches.report().warnings().iter().map(ToString::to_string);
        let warnings = of_reading.chain(tolerated.iter().map(ToString::to_string)).collect();
        let segments = DataFrame::stack(&{ segments })?;
        self.report_on(
            &Scored::concat(parts)?,
            segments.columns().first(),
            options,
            warnings,
            seconds,
        )
    }
}

/// Fails on the first row of `batch` that has no target, with the count of those in the `rest` too.
fn check_labelled(
    batch: &Dataset,
    rest: &mut Batches,
    target: &str,
    rows_before: usize,
) -> Result<()> {
    let labelled = labelled_rows(batch, target)?;
    let Some(first) = (0..batch.rows()).find(|&row| labelled.get(row) != Some(&row)) else {
        return Ok(());
    };
    let mut missing = batch.rows() - labelled.len();
    let mut rows = rows_before + batch.rows();
    for later in rest {
        let later = later?;
        missing += later.rows() - labelled_rows(&later, target)?.len();
        rows += later.rows();
    }
    Err(batch.locate(missing_target_error(target, missing, rows).at_row(first as u64 + 1)))
}
