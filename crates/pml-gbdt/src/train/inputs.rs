//! What can be checked about the rows of a run without reading their features.

use crate::labels::Labels;
use crate::placement::MAX_HISTOGRAM_ROWS;
use pml_model::internal::stored_cells;
use pml_model::{Error, ErrorKind, Result, TrainingData};
use pml_tensor::internal::memory::check_memory;
use pml_tensor::threads;

/// Tables with fewer cells train on the calling thread.
const SMALL_TABLE: usize = 1 << 12;
/// For each row and output: the raw score.
const SCORE_BYTES: u64 = size_of::<f64>() as u64;
/// For each training row and output: the gradient and the hessian.
const GRADIENT_BYTES: u64 = 2 * size_of::<f32>() as u64;

/// The shape and labels of a run's rows, whether or not they are binned yet.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub(super) category_counts: &'a [usize],
    /// The feature values that the training rows store.
    pub(super) cells: usize,
    pub(super) training: Labels<'a>,
    pub(super) validation: Option<Labels<'a>>,
    pub(super) validation_features: Option<usize>,
}

impl<'a> Inputs<'a> {
    pub(super) fn of(training: &'a TrainingData, validation: Option<&'a TrainingData>) -> Self {
        Self {
            category_counts: training.samples().category_counts(),
            cells: stored_cells(training.samples()),
            training: Labels::of(training),
            validation: validation.map(Labels::of),
            validation_features: validation.map(|data| data.samples().features()),
        }
    }

    pub(super) fn features(self) -> usize {
        self.category_counts.len()
    }

    pub(super) fn check_row_count(rows: usize) -> Result<()> {
        if rows > MAX_HISTOGRAM_ROWS {
            let message = format!(
                "boosting takes up to {MAX_HISTOGRAM_ROWS} rows as features in memory, not {rows}; \
                 train a pipeline on their files"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(())
    }

    pub(super) fn check_validation_shape(self) -> Result<()> {
        let Some(validation) = self.validation else { return Ok(()) };
        let is_alike = self.validation_features == Some(self.features())
            && validation.output_kind() == self.training.output_kind()
            && validation.margins.is_some() == self.training.margins.is_some();
        if !is_alike {
            let message =
                "the validation rows must have the training rows' features, classes and margins";
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(())
    }

    /// Refuses a run that cannot fit in memory. It counts only bins, scores and gradients, so as to
    /// err towards letting a run try.
    pub(super) fn check_memory(self) -> Result<()> {
        let outputs = self.training.output_kind().raw_scores();
        let rows = self.training.rows() as u64;
        let features = self.features() as u64;
        let all_rows = rows + self.validation.map_or(0, Labels::rows) as u64;
        let per_output = all_rows * SCORE_BYTES + rows * GRADIENT_BYTES;
        let what = match outputs {
            1 => format!("boosting on {rows} rows of {features} features"),
            classes => format!("boosting on {rows} rows of {classes} classes"),
        };
        let bins = all_rows.saturating_mul(self.cells as u64 / rows);
        check_memory(per_output.saturating_mul(outputs as u64).saturating_add(bins), &what)
    }
}

/// Runs `work` on the thread pool, or for a table of few `cells`, on the calling thread.
pub(super) fn with_threads_for<T: Send>(
    cells: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    if cells < SMALL_TABLE { threads::with_count(1, work)? } else { threads::install(work) }
}
