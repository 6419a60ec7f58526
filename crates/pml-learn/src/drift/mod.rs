//! Whether new rows still look like those of training.

mod column;
mod tally;

pub use column::{ColumnDrift, DriftBin};

use crate::Pipeline;
use pml_frame::{Batches, Dataset, ReadOptions};
use pml_model::Result;
use serde_json::json;
use std::path::Path;
use tally::Tally;

/// New rows against the profile that a pipeline keeps of its training rows.
///
/// A column has drifted if its population stability index is 0.1 or more, and chance cannot explain it.
/// Fresh rows of the same source raise an alarm in under one table of a thousand, whatever their number.
#[derive(Clone, Debug)]
pub struct Drift {
    rows: usize,
    columns: Vec<ColumnDrift>,
    predictions: Option<ColumnDrift>,
    warnings: Vec<String>,
}

impl Pipeline {
    /// Compares each used column of `data`, and the predictions, with training. It needs no target.
    ///
    /// # Errors
    /// As [`predict`](Self::predict); also without rows, or if the model has no profile.
    pub fn drift(&self, data: &Dataset) -> Result<Drift> {
        let mut tally = Tally::new(self)?;
        tally.add(data)?;
        let (columns, predictions) = tally.finish()?;
        Ok(Drift { rows: data.rows(), columns, predictions, warnings: tally.warnings().collect() })
    }

    /// The [`drift`](Self::drift) of files, folders or patterns, in memory that does not
    /// grow with them.
    ///
    /// # Errors
    /// As [`drift`](Self::drift), or if a file cannot be read.
    pub fn drift_of_files(
        &self,
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
    ) -> Result<Drift> {
        let mut tally = Tally::new(self)?;
        let mut batches = Batches::open(paths, &self.read_options(options))?;
        for batch in batches.by_ref() {
            tally.add(&batch?)?;
        }
        let (columns, predictions) = tally.finish()?;
        let of_reading = batches.report().warnings().iter().map(ToString::to_string);
        Ok(Drift {
            rows: tally.rows,
            columns,
            predictions,
            warnings: of_reading.chain(tally.warnings()).collect(),
        })
    }
}

impl Drift {
    /// The number of new rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Whether a column or the predictions have drifted.
    pub fn is_drifted(&self) -> bool {
        self.columns.iter().chain(&self.predictions).any(|column| column.is_drifted)
    }

    /// Those that have drifted come first, and within both parts the most important to the model.
    pub fn columns(&self) -> &[ColumnDrift] {
        &self.columns
    }

    /// There are none for an estimator that another language trained.
    pub fn predictions(&self) -> Option<&ColumnDrift> {
        self.predictions.as_ref()
    }

    /// What reading and scoring the rows warns of.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A sentence that says what has drifted, if anything.
    pub fn verdict(&self) -> String {
        let drifted = self.columns.iter().filter(|column| column.is_drifted);
        let names = crate::text::some_of(drifted.map(|column| &column.name));
        let predictions = self.predictions.as_ref().is_some_and(|own| own.is_drifted);
        match (names.is_empty(), predictions) {
            (true, false) => format!("No drift shows in these {} rows.", self.rows),
            (true, true) => "The predictions have drifted, though no single column has.".into(),
            (false, true) => format!("Drift in {names}, and in the predictions."),
            (false, false) => format!("Drift in {names}."),
        }
    }

    /// The object that `pml drift --json` prints. `docs/cli.md` lists its keys.
    pub fn to_json(&self) -> String {
        let object = json!({
            "rows": self.rows,
            "drifted": self.is_drifted(),
            "verdict": self.verdict(),
            "columns": self.columns,
            "predictions": self.predictions,
            "warnings": self.warnings,
        });
        object.to_string()
    }
}
