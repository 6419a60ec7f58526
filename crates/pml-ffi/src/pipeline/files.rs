//! Saving, loading, caching, importing and exporting pipelines.

use super::{PmlPipeline, pipeline_of};
use crate::PmlBuffer;
use crate::arguments::{Text, array};
use crate::json::settings;
use crate::status::{PmlStatus, call, return_handle};
use pml::Pipeline;
use pml::internal::{Importing, LoadOptions};
use std::ffi::c_void;

/// Saves atomically to `folder`, which must be missing, empty or a PML model.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_save(pipeline: Option<&PmlPipeline>, folder: Text) -> PmlStatus {
    call(|| Ok(pipeline_of(pipeline)?.save(folder.path("folder")?)?))
}

/// Loads and validates a copy of the pipeline in `folder`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_load(folder: Text, out: Option<&mut *mut PmlPipeline>) -> PmlStatus {
    return_handle(out, || Ok(PmlPipeline(Pipeline::load(folder.path("folder")?)?)))
}

/// Like pml_pipeline_load, but the process keeps the pipelines of the 32 folders used last. Each
/// call reads config.json, and loads the rest only if the model was replaced. Free the handle as usual.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_load_cached(
    folder: Text,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlPipeline(Pipeline::load_cached(folder.path("folder")?)?)))
}

/// Loads a pipeline under options, each of which is false unless it is set:
///
/// - `cache` keeps it, as pml_pipeline_load_cached does.
/// - `mapped` leaves its trees and weights in their files, so that processes share one copy. While it
///   lives, they must not be written to or truncated, as `cp` onto them would; a save by PML is safe.
/// - `foreign` accepts one with foreign parts, which you must then run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_pipeline_open(
    folder: Text,
    options: Text,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || {
        let options: LoadOptions = settings(&options, "options")?;
        // SAFETY: C promises that mapped files are left alone.
        Ok(PmlPipeline(unsafe { options.load(folder.path("folder")?) }?))
    })
}

/// Lets go of the kept pipelines. Their handles stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_clear_cache() -> PmlStatus {
    call(|| {
        Pipeline::clear_cache();
        Ok(())
    })
}

/// The whole pipeline in one buffer, for a database.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_to_bytes(
    pipeline: Option<&PmlPipeline>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlBuffer::new(pipeline_of(pipeline)?.to_bytes()?)))
}

/// Loads what pml_pipeline_to_bytes gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_pipeline_from_bytes(
    bytes: *const c_void,
    size: usize,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || {
        // SAFETY: C vouches for `size` bytes.
        let bytes = unsafe { array(bytes.cast::<u8>(), size, "bytes") }?;
        Ok(PmlPipeline(Pipeline::from_bytes(bytes)?))
    })
}

/// Reads a LightGBM, XGBoost or CatBoost model. Options, as in docs/import.md: `names`, `levels` by
/// column, `targets`, `all_rounds` and `missing`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_import(
    path: Text,
    options: Text,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || {
        let options = settings::<Importing>(&options, "options")?.options();
        Ok(PmlPipeline(Pipeline::import(path.path("path")?, &options)?))
    })
}

/// The pipeline in the `format` "onnx" or "lightgbm", and as a JSON list the `warnings` on how to use
/// that file. `warnings` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_export(
    pipeline: Option<&PmlPipeline>,
    format: Text,
    file: Option<&mut *mut PmlBuffer>,
    warnings: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(file, || {
        let exported = pml_export::export(pipeline_of(pipeline)?, format.get("format")?.parse()?)?;
        if let Some(warnings) = warnings {
            *warnings = Box::into_raw(Box::new(PmlBuffer::json(&exported.warnings)?));
        }
        Ok(PmlBuffer::new(exported.bytes))
    })
}
