//! Keeping loaded pipelines for a process that serves one request after another.

use crate::Pipeline;
use pml_model::{Error, Registry, Result};
use pml_store::{Fingerprint, SavedModel};
use pml_tensor::internal::parallel::ForkSafeMutex;
use std::path::{Path, PathBuf};

const MAX_CACHED: usize = 32;

struct Cached {
    folder: PathBuf,
    fingerprint: Fingerprint,
    pipeline: Pipeline,
}

/// The entry that was used last comes last. The lock is never held while files are read.
static CACHE: ForkSafeMutex<Vec<Cached>> = ForkSafeMutex::new();

impl Pipeline {
    /// Like [`load`](Self::load), but the process keeps the pipelines of the 32 folders used last.
    /// Each call reads `config.json`, and loads the rest only if the model was replaced.
    ///
    /// # Errors
    /// As for `load`.
    pub fn load_cached(folder: impl AsRef<Path>) -> Result<Self> {
        let given = folder.as_ref();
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

    /// Lets go of the pipelines that [`load_cached`](Self::load_cached) kept.
    pub fn clear_cache() {
        drop(CACHE.with(std::mem::take));
    }
}
