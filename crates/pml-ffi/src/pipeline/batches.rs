//! Scoring files a batch at a time.

use super::{PmlPipeline, pipeline_of};
use crate::PmlBuffer;
use crate::arguments::Text;
use crate::dataset::PmlDataset;
use crate::json::settings;
use crate::status::{PmlStatus, free, non_null, return_handle, return_optional};
use pml::ScoredBatches;

/// The predictions for a file, made a batch at a time in memory that does not grow with it.
pub struct PmlBatches(ScoredBatches);

/// Starts to score a file, a folder or a pattern, as `pml predict` does. `options` are those of
/// pml_dataset_read, where `keep` lists the columns to copy to the results.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_predict_batches(
    pipeline: Option<&PmlPipeline>,
    path: Text,
    options: Text,
    out: Option<&mut *mut PmlBatches>,
) -> PmlStatus {
    return_handle(out, || {
        let options = settings(&options, "options")?;
        Ok(PmlBatches(pipeline_of(pipeline)?.predict_batches(&[path.path("path")?], &options)?))
    })
}

/// The next table of results, or NULL after the last.
#[unsafe(no_mangle)]
pub extern "C" fn pml_batches_next(
    batches: Option<&mut PmlBatches>,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_optional(out, || {
        let frame = non_null(batches, "batches")?.0.next().transpose()?;
        Ok(frame.map(|frame| PmlDataset(frame.into())))
    })
}

/// A JSON array of the warnings so far.
#[unsafe(no_mangle)]
pub extern "C" fn pml_batches_warnings(
    batches: Option<&PmlBatches>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || PmlBuffer::json(&non_null(batches, "batches")?.0.warnings()))
}

/// Frees a PmlBatches.
#[unsafe(no_mangle)]
pub extern "C" fn pml_batches_free(batches: Option<Box<PmlBatches>>) -> PmlStatus {
    free(batches)
}
