//! Tables.

mod export;
mod sources;
mod steps;

pub use {export::*, sources::*, steps::*};

use crate::status::{Outcome, PmlStatus, free, non_null};
use pml::Dataset;

/// A table of named columns.
pub struct PmlDataset(pub(crate) Dataset);

pub(crate) fn dataset_of(handle: Option<&PmlDataset>) -> Outcome<&Dataset> {
    Ok(&non_null(handle, "dataset")?.0)
}

/// Frees a dataset. What was made from it stays valid.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_free(dataset: Option<Box<PmlDataset>>) -> PmlStatus {
    free(dataset)
}
