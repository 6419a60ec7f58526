//! A saved model that has been read and checked, but not yet built.

use crate::config::invalid;
use crate::decode::Files;
use crate::read::{self, Mapper};
use crate::{Fingerprint, tensor_file};
use pml_model::internal::State;
use pml_model::{Error, Registry, Result, Stateful};
use pml_tensor::Tensor;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::path::{Path, PathBuf};

/// A model's files, read and checked against their checksums.
///
/// [`load`](Self::load) builds the model; [`root`](Self::root) describes it without knowing its
/// types. A read during a save gets the old model or the new, never a mix.
#[derive(Clone, Debug)]
pub struct SavedModel {
    state: State,
    fingerprint: Fingerprint,
    format_version: u32,
    files: Vec<(String, u64)>,
    folder: Option<PathBuf>,
}

impl SavedModel {
    /// Copies the model in `folder` into memory.
    ///
    /// # Errors
    /// If a file is missing or damaged, or the format is of a later release.
    pub fn read(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open(folder.as_ref(), None)
    }

    /// Maps the model in `folder`, so that its tensors are not copied and processes share them.
    ///
    /// # Safety
    ///
    /// Nothing may change or truncate the files while a tensor from them is alive, as `cp` onto
    /// them would. Saving over the folder with PML, or removing it, is fine.
    ///
    /// # Errors
    /// If a file is missing or damaged, or the format is of a later release.
    #[allow(unsafe_code)]
    pub unsafe fn map(folder: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller promises that the files stay as they are.
        Self::open(folder.as_ref(), Some(&|file: &File| unsafe { tensor_file::map_file(file) }))
    }

    /// Copies the model out of what [`to_bytes`](crate::to_bytes) gave.
    ///
    /// # Errors
    /// If the bytes are damaged, or the format is of a later release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::decode(Files::unpack(bytes)?, None)
    }

    fn open(path: &Path, mapper: Option<Mapper<'_>>) -> Result<Self> {
        read::read_with_retries(path, |folder| {
            Self::decode(read::files(folder, mapper)?, Some(folder))
        })
    }

    fn decode(files: Files, folder: Option<&Path>) -> Result<Self> {
        let listed = files.root.files.iter();
        Ok(Self {
            fingerprint: files.fingerprint,
            format_version: files.root.format_version,
            files: listed.map(|(path, entry)| (path.clone(), entry.bytes)).collect(),
            state: files.decode(folder.unwrap_or(Path::new("")))?,
            folder: folder.map(PathBuf::from),
        })
    }

    /// Builds and validates the model. `registry` supplies the types behind its trait objects.
    ///
    /// # Errors
    /// If a kind or version is unknown, or a part is invalid.
    pub fn load<T: Stateful>(&self, registry: &Registry) -> Result<T> {
        self.state.load(registry).map_err(|error| self.placed(error))
    }

    /// Builds the model as a trait object, whose type `registry` knows by its kind.
    ///
    /// # Errors
    /// If a kind or version is unknown, or a part is invalid.
    pub fn load_boxed<Trait: ?Sized + 'static>(&self, registry: &Registry) -> Result<Box<Trait>> {
        self.state.load_boxed(registry).map_err(|error| self.placed(error))
    }

    /// The fingerprint that the save returned.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// The version of the folder format that it was saved in.
    pub fn format_version(&self) -> u32 {
        self.format_version
    }

    /// The path and byte count of each file but the top `config.json`, sorted.
    pub fn files(&self) -> impl Iterator<Item = (&str, u64)> {
        self.files.iter().map(|(path, bytes)| (path.as_str(), *bytes))
    }

    /// What the outermost value saved.
    pub fn root(&self) -> Part<'_> {
        Part(&self.state)
    }

    fn placed(&self, error: Error) -> Error {
        match &self.folder {
            Some(folder) => error.in_file(folder),
            None => error,
        }
    }
}

/// All that `saved` holds, for another language to build its objects from.
pub fn into_state(saved: SavedModel) -> State {
    saved.state
}

/// What one [`Stateful`] value saved. Everything is listed in the order of its keys.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a>(&'a State);

impl<'a> Part<'a> {
    /// Its [`Stateful::KIND`].
    pub fn kind(self) -> &'a str {
        &self.0.kind
    }

    /// The [`Stateful::VERSION`] that wrote it.
    pub fn version(self) -> u32 {
        self.0.version
    }

    /// Each setting's key, and its value as JSON text.
    pub fn settings(self) -> impl Iterator<Item = (&'a str, String)> {
        self.0.settings.iter().map(|(key, value)| (key.as_str(), value.to_string()))
    }

    /// One setting.
    ///
    /// # Errors
    /// If it is missing or not a `T`.
    pub fn setting<T: DeserializeOwned>(self, key: &str) -> Result<T> {
        let value = self.0.settings.get(key);
        let value = value.ok_or_else(|| invalid(format!("the setting {key:?} is missing")))?;
        T::deserialize(value).map_err(|cause| invalid(format!("the setting {key:?}: {cause}")))
    }

    /// Each tensor with its key.
    pub fn tensors(self) -> impl Iterator<Item = (&'a str, &'a Tensor)> {
        self.0.tensors.iter().map(|(key, tensor)| (key.as_str(), tensor))
    }

    /// Each blob with its key.
    pub fn blobs(self) -> impl Iterator<Item = (&'a str, &'a [u8])> {
        self.0.blobs.iter().filter_map(|(key, blob)| Some((key.as_str(), blob.as_slice()?)))
    }

    /// Each nested value with its key.
    pub fn children(self) -> impl Iterator<Item = (&'a str, Part<'a>)> {
        self.0.children.iter().map(|(key, child)| (key.as_str(), Part(child)))
    }
}
