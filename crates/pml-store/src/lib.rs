//! Safetensors files, and model folders for any [`Stateful`] value.
//!
//! A [`save`] is atomic and durable: whenever it is read or killed, the folder holds the old model
//! or the new. A [`load`] checks every byte. [`SavedModel`] also maps a folder, loads through a
//! [`Registry`], and describes a model of unknown type. [`TensorFile`] and [`TensorWriter`] read and
//! write single safetensors files.
//!
//! ```
//! use pml_model::{Result, StateReader, StateWriter, Stateful};
//!
//! struct Means(Vec<f64>);
//!
//! impl Stateful for Means {
//!     const KIND: &'static str = "example.means";
//!
//!     fn save_state(&self, state: &mut StateWriter) -> Result<()> {
//!         state.values("means", &self.0)
//!     }
//!
//!     fn load_state(state: &StateReader<'_>) -> Result<Self> {
//!         Ok(Self(state.values("means")?))
//!     }
//! }
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let folder = scratch.path().join("model");
//! pml_store::save(&Means(vec![0.5, 2.0]), &folder)?;
//! let means: Means = pml_store::load(&folder)?;
//! assert_eq!(means.0, [0.5, 2.0]);
//! # Ok::<(), pml_model::Error>(())
//! ```
#![warn(clippy::missing_errors_doc)]

#[cfg(target_endian = "big")]
compile_error!("pml-store needs a little-endian target, since it maps safetensors data as it is");

mod checksum;
mod config;
mod decode;
mod disk;
mod encode;
mod header;
#[cfg(feature = "testing")]
mod mutate;
mod place;
mod read;
mod regular_file;
mod replace;
mod saved;
mod tensor_file;
mod tensor_writer;
mod user_files;

pub use checksum::Fingerprint;
pub use config::FORMAT_VERSION;
pub use header::TensorInfo;
pub use pml_model::{Error, ErrorKind, Registry, Result};
pub use pml_tensor::Tensor;
pub use replace::check_target;
pub use saved::{Part, SavedModel};
pub use tensor_file::TensorFile;
pub use tensor_writer::TensorWriter;

use encode::Encoded;
use pml_model::{DynStateful, Stateful};
use std::path::Path;

/// Saves `model` to `folder`, atomically and durably. One model always gives the same bytes.
///
/// The folder must be missing, empty or a PML model; other files in a model's folder are kept. The
/// new folder is written beside it, so its parent must be writable and it cannot be a mount point.
///
/// # Errors
/// If the folder is not of that kind, the model cannot be encoded, or a write fails.
#[doc(alias = "ModelStore")]
pub fn save<T: DynStateful + ?Sized>(model: &T, folder: impl AsRef<Path>) -> Result<Fingerprint> {
    internal::save_state(&model.to_state()?, folder.as_ref())
}

/// Loads a copy of the model in `folder`. If it holds types of your own, use [`SavedModel::load`].
///
/// # Errors
/// If the folder cannot be read, is damaged, or holds another kind of model.
#[doc(alias = "ModelStore")]
pub fn load<T: Stateful>(folder: impl AsRef<Path>) -> Result<T> {
    SavedModel::read(folder)?.load(&Registry::new())
}

/// The files of the model's folder in one buffer, for a database or `include_bytes!`.
///
/// # Errors
/// If the model cannot be encoded.
pub fn to_bytes<T: DynStateful + ?Sized>(model: &T) -> Result<Vec<u8>> {
    Encoded::new(&model.to_state()?)?.to_bytes()
}

/// Loads what [`to_bytes`] gave. If it holds types of your own, use [`SavedModel::from_bytes`].
///
/// # Errors
/// If the bytes are damaged, or hold another kind of model.
pub fn from_bytes<T: Stateful>(bytes: &[u8]) -> Result<T> {
    SavedModel::from_bytes(bytes)?.load(&Registry::new())
}

/// The fingerprint that [`save`] would return, without writing anything.
///
/// # Errors
/// If the model cannot be encoded.
pub fn fingerprint<T: DynStateful + ?Sized>(model: &T) -> Result<Fingerprint> {
    Ok(Encoded::new(&model.to_state()?)?.fingerprint)
}

/// Shared with the other PML crates. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "testing")]
    pub use crate::mutate::{fix_checksums, mutate};
    pub use crate::replace::{save_by_two_renames, save_state};
    pub use crate::saved::into_state;
}
