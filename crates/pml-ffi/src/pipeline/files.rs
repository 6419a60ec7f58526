//! Saving, loading, caching and importing pipelines.

use super::{PmlPipeline, pipeline_of};
use crate::PmlBuffer;
use crate::arguments::{Text, array};
use crate::json::{Given, settings};
use crate::status::{PmlStatus, call, give};
use pml::gbdt::import::ImportOptions;
use pml::model::Registry;
use pml::store::{Fingerprint, SavedModel};
use pml::tensor::internal::parallel::ForkSafeMutex;
use pml::{Error, Pipeline};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::path::{Path, PathBuf};

const MAX_CACHED: usize = 32;

struct Cached {
    folder: PathBuf,
    fingerprint: Fingerprint,
    pipeline: Pipeline,
}

/// The entry that was used last comes last. The lock is never held while files are read.
static CACHE: ForkSafeMutex<Vec<Cached>> = ForkSafeMutex::new();

fn load_cached(given: &Path) -> pml::Result<Pipeline> {
    // Links are not followed, so that pointing one at a new model replaces the entry.
    let folder = std::path::absolute(given).map_err(|cause| Error::io("find", given, cause))?;
    let current = Fingerprint::of_folder(given)?;
    let is_current = |entry: &&Cached| entry.folder == folder && entry.fingerprint == current;
    let kept = CACHE.with(|entries| Some(entries.iter().find(is_current)?.pipeline.clone()));
    let (fingerprint, pipeline) = match kept {
        Some(pipeline) => (current, pipeline),
        None => {
            let saved = SavedModel::read(given)?;
            (saved.fingerprint(), Pipeline::from_saved(&saved, &Registry::new())?)
        }
    };
    CACHE.with(|entries| {
        entries.retain(|entry| entry.folder != folder);
        if entries.len() == MAX_CACHED {
            entries.remove(0);
        }
        entries.push(Cached { folder, fingerprint, pipeline: pipeline.clone() });
    });
    Ok(pipeline)
}

/// Saves atomically to `folder`, which must be missing, empty or a PML model.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_save(pipeline: Option<&PmlPipeline>, folder: Text) -> PmlStatus {
    call(|| Ok(pipeline_of(pipeline)?.save(folder.path("folder")?)?))
}

/// Loads and validates a copy of the pipeline in `folder`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_load(folder: Text, out: Option<&mut *mut PmlPipeline>) -> PmlStatus {
    give(out, || Ok(PmlPipeline(Pipeline::load(folder.path("folder")?)?)))
}

/// Like pml_pipeline_load, but the process keeps the pipelines of the 32 folders used last. Each
/// call reads config.json, and loads the rest only if the model was replaced. Free the handle as usual.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_load_cached(
    folder: Text,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    give(out, || Ok(PmlPipeline(load_cached(folder.path("folder")?)?)))
}

/// Lets go of the kept pipelines. Their handles stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_clear_cache() -> PmlStatus {
    call(|| {
        drop(CACHE.with(std::mem::take));
        Ok(())
    })
}

/// The whole pipeline in one buffer, for a database.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_to_bytes(
    pipeline: Option<&PmlPipeline>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    give(out, || Ok(PmlBuffer::new(pipeline_of(pipeline)?.to_bytes()?)))
}

/// Loads what pml_pipeline_to_bytes gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_pipeline_from_bytes(
    bytes: *const c_void,
    size: usize,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    give(out, || {
        // SAFETY: C vouches for `size` bytes.
        let bytes = unsafe { array(bytes.cast::<u8>(), size, "bytes") }?;
        Ok(PmlPipeline(Pipeline::from_bytes(bytes)?))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Import {
    names: Option<Vec<String>>,
    #[serde(default)]
    levels: BTreeMap<String, Vec<Value>>,
    all_rounds: Option<bool>,
    missing: Option<f64>,
}

/// Reads a LightGBM or XGBoost model. Options, as in docs/import.md: `names`, `levels` by column,
/// `all_rounds` and `missing`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_import(
    path: Text,
    options: Text,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    give(out, || {
        let Import { names, levels, all_rounds, missing } = settings(&options, "options")?;
        let mut options = ImportOptions::new()
            .given(names, ImportOptions::with_names)
            .given(all_rounds, ImportOptions::with_all_rounds)
            .given(missing, ImportOptions::with_missing);
        let text = |level: &Value| level.as_str().map_or_else(|| level.to_string(), String::from);
        for (column, levels) in levels {
            options = options.with_levels(column, levels.iter().map(text));
        }
        Ok(PmlPipeline(Pipeline::import(path.path("path")?, &options)?))
    })
}
