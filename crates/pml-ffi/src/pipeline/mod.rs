//! Pipelines: from tables to predictions.

mod batches;
mod describe;
mod files;
mod fit;
mod predict;

pub use {batches::*, describe::*, files::*, fit::*, predict::*};

use crate::status::{Outcome, PmlStatus, free, non_null};
use pml::Pipeline;

/// A schema, fitted transformers and a model: all that it takes to score raw rows.
pub struct PmlPipeline(Pipeline);

fn pipeline_of(handle: Option<&PmlPipeline>) -> Outcome<&Pipeline> {
    Ok(&non_null(handle, "pipeline")?.0)
}

/// Frees a pipeline.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_free(pipeline: Option<Box<PmlPipeline>>) -> PmlStatus {
    free(pipeline)
}
