//! Pipelines: from tables to predictions.

mod assess;
mod batches;
mod describe;
mod files;
mod fit;
mod foreign;
mod predict;
mod tune;

pub use {assess::*, batches::*, describe::*, files::*, fit::*, foreign::*, predict::*, tune::*};

use crate::arguments::Text;
use crate::json::settings;
use crate::status::{Outcome, PmlStatus, free, non_null, return_handle};
use pml::Pipeline;
use pml::model::internal::json::Given;
use serde::Deserialize;

/// A schema, fitted transformers and a model: all that it takes to score raw rows.
pub struct PmlPipeline(pub(crate) Pipeline);

pub(crate) fn pipeline_of(handle: Option<&PmlPipeline>) -> Outcome<&Pipeline> {
    Ok(&non_null(handle, "pipeline")?.0)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScoringOptions {
    strict: Option<bool>,
    missing_keys_as_gaps: Option<bool>,
    interval: Option<f64>,
    threshold: Option<f64>,
    target: Option<String>,
    query: Option<String>,
}

/// The same pipeline with other options for scoring. `strict` makes cells unlike those of training
/// errors, and `missing_keys_as_gaps` takes a key that a row lacks as a missing value. `interval`, such
/// as 0.9, gives each prediction bounds or a set of classes, and `threshold` is the probability from
/// which the positive class is predicted. `target` chooses one of several, and `query` names the column
/// of a ranker's queries.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_with_options(
    pipeline: Option<&PmlPipeline>,
    options: Text,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || {
        let ScoringOptions { strict, missing_keys_as_gaps, interval, threshold, target, query } =
            settings(&options, "options")?;
        let mut changed = (pipeline_of(pipeline)?.clone())
            .given(strict, Pipeline::with_strict)
            .given(missing_keys_as_gaps, Pipeline::with_missing_keys_as_gaps);
        if let Some(name) = target {
            changed = changed.for_target(&name)?;
        }
        if let Some(column) = query {
            changed = changed.with_query(column)?;
        }
        if let Some(level) = interval {
            changed = changed.with_interval(level)?;
        }
        if let Some(threshold) = threshold {
            changed = changed.with_threshold(threshold)?;
        }
        Ok(PmlPipeline(changed))
    })
}

/// Frees a pipeline.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_free(pipeline: Option<Box<PmlPipeline>>) -> PmlStatus {
    free(pipeline)
}
