//! Everything that follows from the list of families.

use super::family::{FamilyInfo, FamilySettings, ModelFamily};
use super::{Families, ModelKind};
use pml_model::{Error, ErrorKind, Registry, Result};

/// Declares `ModelKind` and `Families` from lines of the form
/// `Variant(name, Family, feature = "the Cargo feature that it needs")`.
macro_rules! families {
    ($(
        #[doc = $doc:literal]
        $(#[cfg($condition:meta)])?
        $variant:ident($name:ident, $family:ty $(, feature = $feature:literal)?),
    )*) => {
        /// The built-in kinds of model.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum ModelKind {
            $(#[doc = $doc] $(#[cfg($condition)])? $variant,)*
        }

        impl ModelKind {
            const ALL: &[Self] = &[$($(#[cfg($condition)])? Self::$variant,)*];

            /// Its value of the setting `model`.
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $($(#[cfg($condition)])? Self::$variant => stringify!($name),)*
                }
            }

            /// The Cargo feature that it needs, if this build lacks it.
            #[allow(unreachable_patterns)]
            fn missing_feature(self) -> Option<&'static str> {
                match self {
                    $($(#[cfg(not(feature = $feature))] Self::$variant => Some($feature),)?)*
                    _ => None,
                }
            }
        }

        /// What the user gave to each family of this build.
        #[derive(Clone, Default)]
        pub(crate) struct Families {$(
            $(#[cfg($condition)])?
            $(#[cfg(feature = $feature)])?
            pub(crate) $name: <$family as ModelFamily>::Settings,
        )*}

        impl Families {
            pub(crate) fn entries(&self) -> Vec<list::Entry<'_>> {
                vec![$(
                    $(#[cfg($condition)])?
                    $(#[cfg(feature = $feature)])?
                    list::Entry {
                        kind: ModelKind::$variant,
                        info: <$family>::INFO,
                        settings: &self.$name,
                    },
                )*]
            }

            pub(crate) fn settings_mut(&mut self) -> Vec<&mut dyn family::FamilySettings> {
                vec![$($(#[cfg($condition)])? $(#[cfg(feature = $feature)])? &mut self.$name,)*]
            }

            /// Hands the family of `kind` to `visitor`. Fails if this build lacks it.
            #[allow(unreachable_patterns, unused_variables)]
            pub(crate) fn visit<V: FamilyVisitor>(
                &self,
                kind: ModelKind,
                visitor: V,
            ) -> pml_model::Result<V::Output> {
                match kind {
                    $(
                        $(#[cfg($condition)])?
                        $(#[cfg(feature = $feature)])?
                        ModelKind::$variant => visitor.visit::<$family>(&self.$name),
                    )*
                    _ => Err(list::not_built(kind)),
                }
            }
        }
    };
}

/// Work that is generic over the family, which is known only at run time.
pub(crate) trait FamilyVisitor {
    type Output;

    fn visit<F: ModelFamily>(self, settings: &F::Settings) -> Result<Self::Output>;
}

/// A family of this build, with what the user gave to it.
pub(crate) struct Entry<'a> {
    pub(crate) kind: ModelKind,
    pub(crate) info: FamilyInfo,
    pub(crate) settings: &'a dyn FamilySettings,
}

impl Entry<'_> {
    /// Its given settings, and those of the given `inputs` that it takes.
    fn given(&self, inputs: &[&'static str]) -> Vec<&'static str> {
        let mut names = self.settings.given();
        names.sort_unstable();
        names.extend(inputs.iter().filter(|input| self.info.optional_inputs.contains(input)));
        names
    }
}

impl Families {
    pub(crate) fn entry(&self, kind: ModelKind) -> Option<Entry<'_>> {
        self.entries().into_iter().find(|family| family.kind == kind)
    }

    /// The levels, if several quantiles were asked for.
    pub(crate) fn quantiles(&self) -> Vec<f64> {
        self.entries().iter().flat_map(|family| family.settings.quantiles()).copied().collect()
    }

    pub(crate) fn has_any_setting(&self) -> bool {
        self.entries().iter().any(|family| !family.settings.given().is_empty())
    }

    /// Fails on a setting, or one of the optional `inputs`, that the `chosen` family would not read.
    pub(crate) fn check_foreign(&self, chosen: ModelKind, inputs: &[&'static str]) -> Result<()> {
        let model = chosen.name();
        let own = self.entry(chosen).map(|family| family.given(inputs));
        let is_foreign = |name: &&str| own.as_ref().is_none_or(|own| !own.contains(name));
        for family in self.entries() {
            if let Some(name) = family.given(inputs).into_iter().find(is_foreign) {
                let owner = family.kind.name();
                let message =
                    format!("{name} is a setting of the model {owner}, but the model is {model}");
                return Err(Error::new(ErrorKind::Setting, message));
            }
        }
        // The family that takes an input may be missing from this build.
        match inputs.iter().copied().find(is_foreign) {
            Some(name) if own.is_some() => {
                Err(Error::new(ErrorKind::Setting, format!("the model {model} takes no {name}")))
            }
            _ => Ok(()),
        }
    }

    /// Fails if this build lacks the `chosen` family, or on a bad setting of it.
    pub(crate) fn check_own(&self, chosen: ModelKind) -> Result<()> {
        self.entry(chosen).ok_or_else(|| not_built(chosen))?.settings.check()
    }
}

/// The types that the saved estimators of this build's families hold.
pub(crate) fn registry() -> Registry {
    let mut registry = Registry::new();
    for family in Families::default().entries() {
        registry = registry.merged(&(family.info.registry)());
    }
    registry
}

/// The Cargo feature that has the `saved_kind`, such as `nn.mlp`, if this build lacks it.
pub(crate) fn missing_feature_for(saved_kind: &str) -> Option<&'static str> {
    let (prefix, _) = saved_kind.split_once('.')?;
    let mut missing = ModelKind::ALL.iter().filter_map(|kind| kind.missing_feature());
    missing.find(|&feature| feature == prefix)
}

pub(crate) fn lacks_feature(feature: &str) -> String {
    format!("this build of pml-learn lacks the feature {feature}")
}

pub(super) fn not_built(kind: ModelKind) -> Error {
    let feature = kind.missing_feature().unwrap_or(kind.name());
    Error::new(ErrorKind::Setting, lacks_feature(feature))
}
