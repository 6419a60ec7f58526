//! Refusing a run that cannot fit in memory, before it starts.

use pml_model::{Result, TrainingData};
use pml_tensor::internal::memory::check_memory;

/// For each row and output: the raw score.
const SCORE_BYTES: u64 = size_of::<f64>() as u64;
/// For each training row and output: the gradient and the hessian.
const GRADIENT_BYTES: u64 = 2 * size_of::<f32>() as u64;

/// It counts only bins, scores and gradients, so as to err towards letting a run try.
pub(super) fn check_fits(
    training: &TrainingData,
    validation: Option<&TrainingData>,
    outputs: usize,
) -> Result<()> {
    let rows = training.rows() as u64;
    let features = training.samples().features() as u64;
    let all_rows = rows + validation.map_or(0, TrainingData::rows) as u64;
    let per_output = all_rows * SCORE_BYTES + rows * GRADIENT_BYTES;
    let what = match outputs {
        1 => format!("boosting on {rows} rows of {features} features"),
        classes => format!("boosting on {rows} rows of {classes} classes"),
    };
    let bins = all_rows.saturating_mul(features);
    check_memory(per_output.saturating_mul(outputs as u64).saturating_add(bins), &what)
}
