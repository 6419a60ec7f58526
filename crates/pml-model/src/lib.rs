//! What every PML model shares: [`Stateful`] and its [`Registry`], [`TrainingData`], [`metrics`],
//! and progress and cancelling through a [`Monitor`].

mod data;
mod declare_settings;
pub mod metrics;
mod persistable;
mod progress;
mod registry;
mod samples;
mod setting;
mod state;
mod suggest;

pub use data::{Target, TrainingData};
pub use persistable::{BlobReader, BlobWriter, Persistable};
pub use pml_tensor::{Error, ErrorKind, Result};
pub use progress::{Control, Monitor, Progress};
pub use registry::Registry;
pub use samples::Samples;
pub use state::{DynStateful, StateReader, StateWriter, Stateful};

/// Shared with the other PML crates. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::samples::{ColumnView, column_view};
    pub use crate::state::State;
    pub use crate::suggest::did_you_mean;
}
