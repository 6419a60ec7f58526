//! Settings that are declared once and so have one name in Rust, JSON and the command line.

/// Declares a struct of optional settings, with builders, getters, serde and help texts.
///
/// Unstable: for the PML crates only.
#[doc(hidden)]
#[macro_export]
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident { $(#[doc = $help:literal] $field:ident, $with:ident: $kind:ty,)* }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $(#[serde(skip_serializing_if = "Option::is_none")] $field: Option<$kind>,)*
        }

        #[allow(rustdoc::broken_intra_doc_links)]
        impl $name {
            /// Each setting's name, Rust type and help text.
            #[doc(hidden)]
            pub const HELP: &'static [(&'static str, &'static str, &'static str)] =
                &[$((stringify!($field), stringify!($kind), $help)),*];

            /// No setting given.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                #[doc = $help]
                #[must_use]
                pub fn $with(mut self, $field: $kind) -> Self {
                    self.$field = Some($field);
                    self
                }

                #[doc = concat!("The value given to [`Self::", stringify!($with), "`], if any.")]
                pub fn $field(&self) -> Option<$kind> {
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
}
