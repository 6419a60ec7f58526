//! Rebuilding trait objects from their saved kind.

use super::{State, Stateful};
use crate::{Error, ErrorKind, Result};
use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::error::Error as _;
use std::fmt;
use std::sync::Arc;

type Loader<Trait> = Box<dyn Fn(&State, &Registry) -> Result<Box<Trait>> + Send + Sync>;

/// The types that a load may meet behind a trait object, by trait and kind.
#[derive(Clone, Default)]
pub struct Registry {
    loaders: BTreeMap<TypeId, BTreeMap<&'static str, Arc<dyn Any + Send + Sync>>>,
    pub(super) accepts_foreign: bool,
}

impl Registry {
    /// A registry that knows no type.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `T` loadable as a `Box<Trait>`: `with::<dyn Layer, Mine>(|mine| Box::new(mine))`.
    #[must_use]
    pub fn with<Trait: ?Sized + 'static, T: Stateful + 'static>(
        mut self,
        boxed: fn(T) -> Box<Trait>,
    ) -> Self {
        let loader: Loader<Trait> = Box::new(move |state, all| state.load(all).map(boxed));
        self.loaders.entry(TypeId::of::<Trait>()).or_default().insert(T::KIND, Arc::new(loader));
        self
    }

    /// Adds every type of `other`.
    #[must_use]
    pub fn merged(mut self, other: &Self) -> Self {
        self.accepts_foreign |= other.accepts_foreign;
        for (id, kinds) in &other.loaders {
            self.loaders.entry(*id).or_default().extend(kinds.clone());
        }
        self
    }

    /// The [`KIND`](Stateful::KIND) of each type that it knows.
    pub fn kinds(&self) -> impl Iterator<Item = &'static str> {
        self.loaders.values().flat_map(BTreeMap::keys).copied()
    }

    pub(crate) fn load<Trait: ?Sized + 'static>(&self, state: &State) -> Result<Box<Trait>> {
        let kinds = self.loaders.get(&TypeId::of::<Trait>());
        let loader = kinds.and_then(|kinds| kinds.get(state.kind.as_str()));
        let loader = loader.and_then(|loader| loader.downcast_ref::<Loader<Trait>>());
        let Some(loader) = loader else {
            let cause = UnknownKind { kind: state.kind.clone() };
            let message =
                format!("{cause}; if it is your own type, load with a Registry that has it");
            return Err(Error::new(ErrorKind::Model, message).caused_by(cause));
        };
        loader(state, self)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kinds()).finish()
    }
}

/// The cause of a load that met a kind which its [`Registry`] lacks.
#[derive(Debug)]
pub struct UnknownKind {
    kind: String,
}

impl UnknownKind {
    /// This cause, if it is among the sources of `error`.
    pub fn find(error: &Error) -> Option<&Self> {
        let mut sources = std::iter::successors(error.source(), |&cause| cause.source());
        sources.find_map(|cause| cause.downcast_ref())
    }

    /// The name of the kind, such as `"nn.mlp"`.
    pub fn kind(&self) -> &str {
        &self.kind
    }
}

impl fmt::Display for UnknownKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the kind {:?} is unknown", self.kind)
    }
}

impl std::error::Error for UnknownKind {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_kind_is_found_behind_context_and_other_errors() {
        let state = State { kind: "test.missing".into(), ..State::default() };
        let error = Registry::new().load::<dyn Any>(&state).unwrap_err();
        let error = error.context("loading").in_file("model");
        assert_eq!(UnknownKind::find(&error).unwrap().kind(), "test.missing");

        let outer = Error::new(ErrorKind::Model, "outer");
        assert!(UnknownKind::find(&outer).is_none());
        assert!(UnknownKind::find(&outer.caused_by(error)).is_some());
    }
}
