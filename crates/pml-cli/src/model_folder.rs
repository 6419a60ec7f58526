//! A pipeline, and the files that it came from.

use pml::store::SavedModel;
use pml::{Pipeline, Registry, Result};
use std::path::{Path, PathBuf};

pub(crate) struct ModelFolder {
    pub(crate) pipeline: Pipeline,
    files: Vec<PathBuf>,
}

impl ModelFolder {
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let saved = SavedModel::read(folder)?;
        let files = saved.files().map(|(name, _)| name).chain(["config.json"]);
        let files = files.map(|name| folder.join(name)).collect();
        Ok(Self { pipeline: Pipeline::from_saved(&saved, &Registry::new())?, files })
    }

    /// What a command that scores `tables` reads, and so must not write over.
    pub(crate) fn inputs(&self, tables: &[PathBuf]) -> Vec<PathBuf> {
        [&self.files, tables].concat()
    }
}
