//! The only link between a model and a file.

pub(crate) mod foreign;
mod json;
mod registry;

pub use registry::{Registry, UnknownKind};

use crate::{Error, ErrorKind, Result};
use pml_tensor::{Element, Tensor};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;

/// A value that can be saved as settings, tensors and children, and built again from them.
#[doc(alias = "getStateDict", alias = "loadStateDict", alias = "extractTensors")]
pub trait Stateful: Sized {
    /// The name under which the type is saved, such as `"gbdt.classifier"`. Never a Rust path.
    const KIND: &'static str;
    /// Raise it when the saved form changes. A load refuses a newer version.
    const VERSION: u32 = 1;
    /// Writes settings, tensors and children, each under a key.
    ///
    /// # Errors
    /// If a key is taken, or a value cannot be saved.
    fn save_state(&self, state: &mut StateWriter) -> Result<()>;
    /// Builds a new, validated value, so a failed load changes nothing.
    ///
    /// # Errors
    /// If a key is missing, or its value is of the wrong type or invalid.
    fn load_state(state: &StateReader<'_>) -> Result<Self>;
    /// The types that it may hold as trait objects. Every load knows them, beside those it is given.
    fn registry() -> Registry {
        Registry::new()
    }
}

mod sealed {
    pub trait Sealed {}
    impl<T: super::Stateful> Sealed for T {}
}

/// [`Stateful`] for trait objects. Every `Stateful` type has it, and nothing else can.
pub trait DynStateful: sealed::Sealed {
    /// The type's [`Stateful::KIND`].
    fn kind(&self) -> &'static str;
    #[doc(hidden)]
    fn to_state(&self) -> Result<State>;
}

impl<T: Stateful> DynStateful for T {
    fn kind(&self) -> &'static str {
        T::KIND
    }

    fn to_state(&self) -> Result<State> {
        let state = State { kind: T::KIND.into(), version: T::VERSION, ..State::default() };
        let mut writer = StateWriter(state);
        self.save_state(&mut writer)?;
        Ok(writer.0)
    }
}

/// A saved value in memory.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct State {
    pub kind: String,
    pub version: u32,
    pub settings: BTreeMap<String, serde_json::Value>,
    pub tensors: BTreeMap<String, Tensor>,
    pub children: BTreeMap<String, State>,
    /// Contiguous `u8` tensors.
    pub blobs: BTreeMap<String, Tensor>,
    /// The stem of the tensor file, where this state heads a folder.
    pub tensor_file: Option<String>,
    pub own_folder: bool,
}

impl State {
    /// Builds the value again.
    ///
    /// # Errors
    /// If the kind or version is unknown, or the state is invalid.
    pub fn load<T: Stateful>(&self, registry: &Registry) -> Result<T> {
        let own = Some(T::registry()).filter(|own| own.kinds().next().is_some());
        let merged = own.map(|own| own.merged(registry));
        let reader = StateReader { state: self, registry: merged.as_ref().unwrap_or(registry) };
        if self.kind != T::KIND {
            let other_kind = || reader.invalid(format!("expected a {:?}", T::KIND));
            return Err(foreign::refusal(self).unwrap_or_else(other_kind));
        }
        if self.version > T::VERSION {
            let found = self.version;
            let known = T::VERSION;
            let message = format!("version {found} is newer than this build's {known}; update it");
            return Err(reader.invalid(message));
        }
        T::load_state(&reader)
    }

    /// Builds the value again as a trait object, by its kind.
    ///
    /// # Errors
    /// If the kind or version is unknown, or the state is invalid.
    pub fn load_boxed<Trait: ?Sized + 'static>(&self, registry: &Registry) -> Result<Box<Trait>> {
        registry.load(self)
    }
}

/// Collects what a [`Stateful`] saves.
#[derive(Debug)]
pub struct StateWriter(State);

/// Marks a state as having an earlier form, so that a model which was saved in it keeps its bytes.
pub fn set_version(writer: &mut StateWriter, version: u32) {
    writer.0.version = version;
}

impl StateWriter {
    /// Saves a small, readable value. Learnt numbers belong in tensors. NaN and the infinities
    /// are errors, since JSON cannot hold them.
    ///
    /// # Errors
    /// If the key is taken, or the value cannot be saved.
    pub fn setting<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Result<()> {
        let value = json::to_json(value).map_err(|cause| {
            Error::new(ErrorKind::Model, format!("cannot save the setting {key:?}: {cause}"))
        })?;
        insert(&mut self.0.settings, key, value)
    }

    /// Saves a tensor, without copying it.
    ///
    /// # Errors
    /// If the key is taken, or the value cannot be saved.
    pub fn tensor(&mut self, key: &str, tensor: &Tensor) -> Result<()> {
        insert(&mut self.0.tensors, key, tensor.clone())
    }

    /// Saves a slice as a tensor with one axis.
    ///
    /// # Errors
    /// If the key is taken, or the value cannot be saved.
    pub fn values<T: Element>(&mut self, key: &str, values: &[T]) -> Result<()> {
        self.tensor(key, &values.to_vec().into())
    }

    /// Saves a nested value or trait object.
    ///
    /// # Errors
    /// If the key is taken, or the value cannot be saved.
    pub fn child<T: DynStateful + ?Sized>(&mut self, key: &str, child: &T) -> Result<()> {
        insert(&mut self.0.children, key, child.to_state()?)
    }

    /// Like [`child`](Self::child), but a model folder keeps it in a sub-folder named `key`
    /// (lower-case letters, digits, `_` and `-`). It is read back like any other child.
    ///
    /// # Errors
    /// If the key is taken, or the value cannot be saved.
    pub fn child_in_folder<T: DynStateful + ?Sized>(&mut self, key: &str, child: &T) -> Result<()> {
        insert(&mut self.0.children, key, State { own_folder: true, ..child.to_state()? })
    }

    /// Calls the tensor file `STEM.safetensors` instead of `state.safetensors`, where this value
    /// is the root of a model folder or has a sub-folder of its own.
    pub fn name_tensor_file(&mut self, stem: &str) {
        self.0.tensor_file = Some(stem.into());
    }

    /// Saves bytes in a form of the value's own. `key` is a name, never a path.
    ///
    /// # Errors
    /// If the key is taken, or the value cannot be saved.
    pub fn blob(&mut self, key: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        insert(&mut self.0.blobs, key, bytes.into().into())
    }
}

fn insert<T>(map: &mut BTreeMap<String, T>, key: &str, value: T) -> Result<()> {
    match map.insert(key.into(), value) {
        None => Ok(()),
        Some(_) => Err(Error::new(ErrorKind::Model, format!("the key {key:?} is saved twice"))),
    }
}

/// Hands a [`Stateful`] what it saved. A missing key or a wrong type is an error that names it.
#[derive(Clone, Copy, Debug)]
pub struct StateReader<'a> {
    state: &'a State,
    registry: &'a Registry,
}

impl<'a> StateReader<'a> {
    /// The [`Stateful::VERSION`] that wrote this state.
    pub fn version(&self) -> u32 {
        self.state.version
    }

    /// Whether a setting, tensor, blob or child was saved under `key`.
    pub fn contains(&self, key: &str) -> bool {
        let State { settings, tensors, blobs, children, .. } = self.state;
        settings.contains_key(key)
            || blobs.contains_key(key)
            || tensors.contains_key(key)
            || children.contains_key(key)
    }

    /// A setting.
    ///
    /// # Errors
    /// If the key is missing, or holds another type.
    pub fn setting<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        T::deserialize(self.find("setting", &self.state.settings, key)?)
            .map_err(|cause| self.invalid(format!("the setting {key:?} is damaged: {cause}")))
    }

    /// A tensor, which may be mapped from the file.
    ///
    /// # Errors
    /// If the key is missing.
    pub fn tensor(&self, key: &str) -> Result<Tensor> {
        self.find("tensor", &self.state.tensors, key).cloned()
    }

    /// A copy of a tensor's elements. Use it for indices: a copy cannot change once it is checked.
    ///
    /// # Errors
    /// If the key is missing, or holds another type.
    pub fn values<T: Element>(&self, key: &str) -> Result<Vec<T>> {
        let values = self.tensor(key)?.to_vec();
        values.map_err(|cause| self.invalid(format!("tensor {key:?}: {cause}")))
    }

    /// The bytes of a blob.
    ///
    /// # Errors
    /// If the key is missing.
    pub fn blob(&self, key: &str) -> Result<&'a [u8]> {
        let bytes = self.find("blob", &self.state.blobs, key)?.as_slice();
        bytes.ok_or_else(|| self.invalid(format!("the blob {key:?} does not hold bytes")))
    }

    /// The keys of the blobs, sorted.
    pub fn blob_keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.state.blobs.keys().map(String::as_str)
    }

    /// A nested value of a known type.
    ///
    /// # Errors
    /// If the key is missing, or the child is of an unknown kind or invalid.
    pub fn child<T: Stateful>(&self, key: &str) -> Result<T> {
        self.find("part", &self.state.children, key)?.load(self.registry)
    }

    /// A nested trait object, whose type the registry knows by its kind.
    ///
    /// # Errors
    /// If the key is missing, or the child is of an unknown kind or invalid.
    pub fn boxed_child<Trait: ?Sized + 'static>(&self, key: &str) -> Result<Box<Trait>> {
        self.registry.load(self.find("part", &self.state.children, key)?)
    }

    /// The error for a state that fails validation.
    pub fn invalid(&self, why: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Model, format!("cannot load {:?}: {why}", self.state.kind))
    }

    fn find<T>(&self, what: &str, map: &'a BTreeMap<String, T>, key: &str) -> Result<&'a T> {
        map.get(key).ok_or_else(|| self.invalid(format!("the {what} {key:?} is missing")))
    }
}
