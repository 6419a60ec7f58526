//! Keeping loaded pipelines for a process that serves one request after another.

use crate::Pipeline;
use pml_model::internal::accepting_foreign;
use pml_model::{Error, Registry, Result};
use pml_store::{Fingerprint, SavedModel};
use pml_tensor::internal::parallel::ForkSafeMutex;
use std::path::{Path, PathBuf};

const MAX_CACHED: usize = 32;

/// How the other languages load a pipeline.
#[derive(Clone, Copy, Default, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoadOptions {
    /// As [`Pipeline::load_cached`].
    cache: bool,
    /// As [`Pipeline::load_mapped`].
    mapped: bool,
    /// Whether the caller runs the pipeline's foreign parts.
    foreign: bool,
}

impl LoadOptions {
    /// Loads the pipeline in `folder`.
    ///
    /// # Safety
    /// If it is mapped, as for [`Pipeline::load_mapped`].
    ///
    /// # Errors
    /// As [`Pipeline::load`].
    #[allow(unsafe_code)]
    pub unsafe fn load(self, folder: &Path) -> Result<Pipeline> {
        let open = || match self.mapped {
            // SAFETY: the caller promises that the files stay as they are.
            true => unsafe { SavedModel::map(folder) },
            false => SavedModel::read(folder),
        };
        if self.cache { self.load_cached(folder, open) } else { self.build(&open()?) }
    }

    fn build(self, saved: &SavedModel) -> Result<Pipeline> {
        let registry =
            if self.foreign { accepting_foreign(Registry::new()) } else { Registry::new() };
        Pipeline::from_saved(saved, &registry)
    }

    fn load_cached(self, given: &Path, open: impl Fn() -> Result<SavedModel>) -> Result<Pipeline> {
        // Links are not followed, so that pointing one at a new model replaces the entry.
        let folder = std::path::absolute(given).map_err(|cause| Error::io("find", given, cause))?;
        let current = Fingerprint::of_folder(given)?;
        let is_current = |entry: &&Cached| {
            entry.folder == folder && entry.options == self && entry.fingerprint == current
        };
        let kept = CACHE.with(|entries| Some(entries.iter().find(is_current)?.pipeline.clone()));
        let (fingerprint, pipeline) = match kept {
            Some(pipeline) => (current, pipeline),
            None => {
                let saved = open()?;
                (saved.fingerprint(), self.build(&saved)?)
            }
        };
        CACHE.with(|entries| {
            entries.retain(|entry| entry.folder != folder);
            if entries.len() == MAX_CACHED {
                entries.remove(0);
            }
            entries.push(Cached { folder, options: self, fingerprint, pipeline: pipeline.clone() });
        });
        Ok(pipeline)
    }
}

struct Cached {
    folder: PathBuf,
    options: LoadOptions,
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
        let folder = folder.as_ref();
        let options = LoadOptions { cache: true, ..LoadOptions::default() };
        options.load_cached(folder, || SavedModel::read(folder))
    }

    /// Lets go of the pipelines that [`load_cached`](Self::load_cached) kept.
    pub fn clear_cache() {
        drop(CACHE.with(std::mem::take));
    }
}
