//! Settings that are declared once and so have one name in Rust, JSON and the command line.

/// A setting's name, Rust type and help text.
pub type Help = (&'static str, &'static str, &'static str);

/// A struct that [`settings!`](crate::settings) declared.
pub trait Declared {
    /// Its settings.
    const HELP: &'static [Help];
}

/// Declares a struct of optional settings, with builders, getters, serde and help texts.
///
/// Unstable: for the PML crates only.
#[doc(hidden)]
#[macro_export]
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {
            $(#[doc = $help:literal] $field:ident, $with:ident: $kind:ident $(<$($of:ident),*>)?,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $(#[serde(skip_serializing_if = "Option::is_none")] $field: Option<$kind $(<$($of),*>)?>,)*
        }

        #[doc(hidden)]
        impl $crate::internal::Declared for $name {
            const HELP: &'static [$crate::internal::Help] = &[$((
                stringify!($field),
                concat!(stringify!($kind) $(, "<", stringify!($($of),*), ">")?),
                $help,
            )),*];
        }

        #[allow(rustdoc::broken_intra_doc_links)]
        impl $name {
            /// No setting given.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $crate::settings!(@builder $help $field $with $kind $($($of)*)?);

                #[doc = concat!("The value given to [`Self::", stringify!($with), "`], if any.")]
                pub fn $field(&self) -> Option<$kind $(<$($of),*>)?> {
                    self.$field.clone()
                }
            )*

            /// These settings, with those that were left out taken from `fallback`.
            #[must_use]
            pub fn or(&self, fallback: &Self) -> Self {
                Self { $($field: self.$field().or_else(|| fallback.$field()),)* }
            }
        }
    };
    // Builders take text, lists and maps in any form that turns into them.
    (@builder $help:literal $field:ident $with:ident String) => {
        $crate::settings!(@method $help $field $with, impl Into<String>, $field.into());
    };
    (@builder $help:literal $field:ident $with:ident Vec String) => {
        $crate::settings!(
            @method $help $field $with,
            impl IntoIterator<Item: Into<String>>,
            $field.into_iter().map(Into::into).collect()
        );
    };
    (@builder $help:literal $field:ident $with:ident Vec $item:ident) => {
        $crate::settings!(@method $help $field $with, impl Into<Vec<$item>>, $field.into());
    };
    (@builder $help:literal $field:ident $with:ident BTreeMap String $value:ident) => {
        $crate::settings!(
            @method $help $field $with,
            impl IntoIterator<Item = (impl Into<String>, $value)>,
            $field.into_iter().map(|(key, value)| (key.into(), value)).collect()
        );
    };
    (@builder $help:literal $field:ident $with:ident $kind:ident) => {
        $crate::settings!(@method $help $field $with, $kind, $field);
    };
    (@method $help:literal $field:ident $with:ident, $given:ty, $value:expr) => {
        #[doc = $help]
        #[must_use]
        pub fn $with(mut self, $field: $given) -> Self {
            self.$field = Some($value);
            self
        }
    };
}
