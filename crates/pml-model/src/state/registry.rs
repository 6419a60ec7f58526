//! Rebuilding trait objects from their saved kind.

use super::{State, Stateful};
use crate::{Error, ErrorKind, Result};
use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

type Loader<Trait> = Box<dyn Fn(&State, &Registry) -> Result<Box<Trait>> + Send + Sync>;

/// The types that a load may meet behind a trait object, by trait and kind.
#[derive(Clone, Default)]
pub struct Registry {
    loaders: BTreeMap<TypeId, BTreeMap<&'static str, Arc<dyn Any + Send + Sync>>>,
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
        let unknown = || {
            let message = format!(
                "the kind {:?} is unknown; if it is your own type, load with a Registry that has it",
                state.kind
            );
            Error::new(ErrorKind::Model, message)
        };
        loader.ok_or_else(unknown)?(state, self)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kinds()).finish()
    }
}
