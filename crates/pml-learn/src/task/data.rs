//! Rows with their targets: as a table, and as features.

use crate::evaluation::class_totals;
use crate::families::FitData;
use pml_frame::internal::without_cells;
use pml_frame::{Dataset, Preprocessor};
use pml_model::internal::{BatchSource, Weights};
use pml_model::{Error, Result, Target, TrainingData};
use std::sync::Arc;

/// A table with its encoded target.
#[derive(Clone)]
pub(crate) struct LabeledData {
    pub(crate) data: Dataset,
    pub(crate) target: Target,
}

impl LabeledData {
    /// Rows without a target, under one that says nothing.
    pub(crate) fn unlabeled(data: Dataset) -> Result<Self> {
        Ok(Self { target: Target::numbers(vec![0.0; data.rows()])?, data })
    }

    pub(crate) fn take(&self, rows: &[usize]) -> Result<Self> {
        Ok(Self { data: self.data.take(rows)?, target: self.target.take(rows)? })
    }

    /// The target, the weights and each row's place in its file, without the memory of the cells.
    pub(crate) fn without_cells(&self) -> Result<Self> {
        Ok(Self { data: without_cells(&self.data)?, target: self.target.clone() })
    }

    pub(crate) fn truth(&self) -> Truth {
        Truth {
            target: self.target.clone(),
            weights: self.data.weights().map(Vec::from),
            rows: None,
        }
    }

    /// Each row's own weight times that of its class, if there are either.
    pub(crate) fn weights_with(&self, class_weights: Option<&[f64]>) -> Option<Vec<f64>> {
        let row_weights = self.data.weights();
        let weight = |(row, &class): (usize, &f64)| {
            Weights(row_weights).of(row) * Weights(class_weights).of(class as usize)
        };
        class_weights
            .or(row_weights)
            .map(|_| self.target.values().iter().enumerate().map(weight).collect())
    }

    /// Each class's total weight.
    pub(crate) fn class_totals(&self) -> Vec<f64> {
        class_totals(&self.target, self.data.weights())
    }
}

/// What predictions are scored against: the target as given, and the weights of the rows alone,
/// without those of the classes.
pub(crate) struct Truth {
    pub(crate) target: Target,
    pub(crate) weights: Option<Vec<f64>>,
    /// The places of the rows in their table, unless they are all of it.
    pub(crate) rows: Option<Vec<usize>>,
}

impl Truth {
    pub(crate) fn take(&self, rows: &[usize]) -> Result<Self> {
        let target = self.target.take(rows)?;
        let weights = self.weights.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect());
        let rows = rows.iter().map(|&row| self.rows.as_ref().map_or(row, |all| all[row]));
        Ok(Self { target, weights, rows: Some(rows.collect()) })
    }
}

/// Transformers that were fitted on the training rows alone, and the features that they make.
pub(crate) struct Prepared {
    pub(crate) preprocessor: Preprocessor,
    pub(crate) training: TrainingData,
    pub(crate) validation: Option<TrainingData>,
    /// See [`FitData::all_rows`].
    pub(crate) all_rows: Option<Arc<dyn BatchSource>>,
    /// What the transformers chose.
    pub(crate) notes: Vec<String>,
    /// What they warn of.
    pub(crate) warnings: Vec<String>,
}

impl Prepared {
    pub(crate) fn fit_data(&self) -> FitData<'_> {
        FitData {
            preprocessor: &self.preprocessor,
            training: self.training.clone(),
            validation: self.validation.clone(),
            all_rows: self.all_rows.clone(),
        }
    }
}

/// Turns the row that `error` names among rows taken from a table into the row of that table.
pub(crate) fn in_source_rows(error: Error, source_rows: &[usize]) -> Error {
    match error.row().and_then(|row| source_rows.get(row.checked_sub(1)? as usize)) {
        Some(&row) => error.at_row(row as u64 + 1),
        None => error,
    }
}
