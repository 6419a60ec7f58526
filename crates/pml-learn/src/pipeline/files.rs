//! Saving and loading pipelines.

use super::Pipeline;
use pml_model::{Registry, Result};
use pml_store::{Fingerprint, SavedModel};
use std::path::Path;

impl Pipeline {
    /// Saves to `folder`, which must be missing, empty or a PML model. Whenever the save is read or
    /// killed, the folder holds the old model or the new.
    ///
    /// # Errors
    /// If `folder` holds something else or cannot be written, or a part fails to save itself.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<()> {
        pml_store::save(self, folder).map(drop)
    }

    /// Loads and validates a copy of the pipeline in `folder`.
    ///
    /// # Errors
    /// If the folder cannot be read, is damaged, or holds a kind or version that this build lacks.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        Self::from_saved(&SavedModel::read(folder)?, &Registry::new())
    }

    /// Like [`load`](Self::load), but trees and weights stay in their files, so that processes share
    /// one copy. A row takes longer to score, and a large table makes a private copy of the trees.
    ///
    /// # Safety
    ///
    /// Nothing may change or truncate the files while the pipeline lives, as `cp` onto them would.
    /// Saving over the folder with PML, or removing it, is fine.
    ///
    /// # Errors
    /// As for `load`.
    #[allow(unsafe_code)]
    #[doc(alias = "mmap")]
    pub unsafe fn load_mapped(folder: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller promises that the files stay as they are.
        Self::from_saved(&unsafe { SavedModel::map(folder) }?, &Registry::new())
    }

    /// The whole pipeline in one buffer, for a database or `include_bytes!`.
    ///
    /// # Errors
    /// If a part fails to save itself.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        pml_store::to_bytes(self)
    }

    /// Loads what [`to_bytes`](Self::to_bytes) gave.
    ///
    /// # Errors
    /// If the bytes are damaged, or hold a kind or version that this build lacks.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_saved(&SavedModel::from_bytes(bytes)?, &Registry::new())
    }

    /// Loads from a folder that was read or mapped, with your `own` transformers and estimators.
    ///
    /// # Errors
    /// If the model is damaged, or holds a kind that neither this build nor `own` knows.
    pub fn from_saved(saved: &SavedModel, own: &Registry) -> Result<Self> {
        saved.load(own)
    }

    /// A hash of the saved bytes: equal for equal pipelines, before a save and after a load.
    ///
    /// # Errors
    /// If a part fails to save itself.
    pub fn fingerprint(&self) -> Result<Fingerprint> {
        pml_store::fingerprint(self)
    }
}
