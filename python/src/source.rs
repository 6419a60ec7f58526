//! The rows that a call is given.

use crate::column::PyColumn;
use pml::frame::DataFrame;
use pml::model::internal::json::parse_settings;
use pml::{Dataset, ReadOptions, Result};
use pyo3::prelude::*;
use std::path::PathBuf;

#[derive(FromPyObject)]
pub(crate) struct Files {
    pub(crate) paths: Vec<PathBuf>,
    /// JSON.
    reading: String,
}

impl Files {
    pub(crate) fn options(&self) -> Result<ReadOptions> {
        parse_settings(&self.reading, "reading")
    }
}

#[derive(FromPyObject)]
pub(crate) enum Source {
    Columns(Vec<Py<PyColumn>>),
    Files(Files),
}

impl Source {
    /// The whole table. Files are read with the options that `adapt` makes of the user's.
    pub(crate) fn load(
        &self,
        adapt: impl FnOnce(&ReadOptions) -> Result<ReadOptions>,
    ) -> Result<Dataset> {
        match self {
            Self::Columns(columns) => {
                let columns = columns.iter().map(|column| column.get().0.clone());
                DataFrame::new(columns.collect()).map(Dataset::from)
            }
            Self::Files(files) => Dataset::read(&files.paths, &adapt(&files.options()?)?),
        }
    }

    pub(crate) fn load_as_given(&self) -> Result<Dataset> {
        self.load(|options| Ok(options.clone()))
    }

    /// Rows whose files are read with the types of `other`.
    pub(crate) fn load_like(&self, other: &Dataset) -> Result<Dataset> {
        match self {
            Self::Files(files) => other.read_like(&files.paths, &files.options()?),
            Self::Columns(_) => self.load_as_given(),
        }
    }
}
