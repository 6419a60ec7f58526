//! Pipelines: from tables to predictions.

mod describe;
mod files;
mod fit;
mod predict;

pub use {describe::*, files::*, fit::*, predict::*};

use crate::arguments::needed;
use crate::status::{Outcome, PmlStatus, free};
use pml::Pipeline;

/// A schema, fitted transformers and a model: all that it takes to score raw rows.
pub struct PmlPipeline(Pipeline);

fn pipeline_of(handle: Option<&PmlPipeline>) -> Outcome<&Pipeline> {
    Ok(&needed(handle, "pipeline")?.0)
}

/// Frees a pipeline.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_free(pipeline: Option<Box<PmlPipeline>>) -> PmlStatus {
    free(pipeline)
}
