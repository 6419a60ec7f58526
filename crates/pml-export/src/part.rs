//! Reading the saved form of a pipeline, which `docs/format.md` describes.

use pml::gbdt::{Forest, GbdtClassifier, GbdtRegressor};
use pml::model::internal::State;
use pml::tensor::{DType, Element};
use pml::{Error, ErrorKind, Registry, Result, Tensor};
use serde::de::DeserializeOwned;

#[derive(Clone, Copy)]
pub(crate) struct Part<'a>(pub(crate) &'a State);

impl<'a> Part<'a> {
    pub(crate) fn kind(self) -> &'a str {
        &self.0.kind
    }

    fn lacks(self, key: &str) -> Error {
        Error::new(ErrorKind::Model, format!("the part {:?} has no sound {key:?}", self.kind()))
    }

    /// One that was left out reads as null.
    pub(crate) fn setting<T: DeserializeOwned>(self, key: &str) -> Result<T> {
        let value = self.0.settings.get(key).unwrap_or(&serde_json::Value::Null);
        T::deserialize(value).map_err(|_| self.lacks(key))
    }

    pub(crate) fn tensor(self, key: &str) -> Result<&'a Tensor> {
        self.0.tensors.get(key).ok_or_else(|| self.lacks(key))
    }

    pub(crate) fn values<T: Element>(self, key: &str) -> Result<Vec<T>> {
        self.tensor(key)?.to_vec()
    }

    /// A tensor of positions or counts.
    pub(crate) fn indices(self, key: &str) -> Result<Vec<usize>> {
        let wide = self.tensor(key)?.cast(DType::I64)?.to_vec::<i64>()?;
        Ok(wide.into_iter().map(|index| index as usize).collect())
    }

    pub(crate) fn optional_child(self, key: &str) -> Option<Self> {
        self.0.children.get(key).map(Self)
    }

    pub(crate) fn child(self, key: &str) -> Result<Self> {
        self.optional_child(key).ok_or_else(|| self.lacks(key))
    }

    /// The children whose keys are `prefix` and 0, 1 and so on.
    pub(crate) fn numbered(self, prefix: &str) -> Vec<Self> {
        (0..).map_while(|at| self.optional_child(&format!("{prefix}{at}"))).collect()
    }

    /// Its trees, if it is a boosted model, or a random or an isolation forest.
    pub(crate) fn forest(self) -> Result<Option<Forest>> {
        let registry = Registry::new();
        Ok(match self.kind() {
            "gbdt.regressor" => Some(self.0.load::<GbdtRegressor>(&registry)?.forest().clone()),
            "gbdt.classifier" => Some(self.0.load::<GbdtClassifier>(&registry)?.forest().clone()),
            "gbdt.isolation_forest" => self.child("trees")?.forest()?,
            _ => None,
        })
    }
}
