//! Tables.

mod export;
mod sources;
mod steps;

pub use {export::*, sources::*, steps::*};

use crate::arguments::needed;
use crate::status::{Outcome, PmlStatus, free};
use pml::Dataset;

/// A table of named columns.
pub struct PmlDataset(pub(crate) Dataset);

pub(crate) fn dataset_of(handle: Option<&PmlDataset>) -> Outcome<&Dataset> {
    Ok(&needed(handle, "dataset")?.0)
}

/// Frees a dataset. What was made from it stays valid.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_free(dataset: Option<Box<PmlDataset>>) -> PmlStatus {
    free(dataset)
}
