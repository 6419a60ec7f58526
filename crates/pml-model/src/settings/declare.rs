//! The macro that declares settings.

/// Declares a struct of optional settings, with serde and a [`SettingSpec`](crate::internal::SettingSpec)
/// for each. A setting `x` gets the methods `with_x`, `without_x` and `x`.
///
/// The braces after its type may hold, in this order:
///
/// - `kind`: its `SettingKind`, where the type does not tell.
/// - `default`: a constant, which the method `x_or_default` falls back on.
/// - `otherwise`: the default in words, where it is no constant or does not read well as code.
/// - `auto`: in words, what the preset `auto` takes in place of the default.
/// - `range`: a `Range`, which the method `check_ranges` enforces.
///
/// Fields that are no flags, and have builders of their own, go in a block `also { .. }` after the struct.
///
/// Unstable: for the PML crates only.
#[doc(hidden)]
#[macro_export]
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {$(
            #[doc = $summary:literal]
            $field:ident: $type:ident $(<$($of:ident),*>)? $({
                $(kind: $kind:ident,)?
                $(default: $default:expr,)?
                $(otherwise: $otherwise:literal,)?
                $(auto: $auto:literal,)?
                $(range: $range:expr,)?
            })?,
        )*}
        $(also {$($(#[$other_attribute:meta])* $other:ident: $other_type:ty,)*})?
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $(#[serde(skip_serializing_if = "Option::is_none")] pub(crate) $field: Option<$type $(<$($of),*>)?>,)*
            $($($(#[$other_attribute])* pub(crate) $other: $other_type,)*)?
        }

        #[doc(hidden)]
        impl $crate::internal::Declared for $name {
            const SPECS: &'static [$crate::internal::SettingSpec] = &[$(
                $crate::internal::SettingSpec {
                    name: stringify!($field),
                    kind: $crate::settings!(@kind $($($kind)?)? ; $type $($($of)*)?),
                    summary: $summary,
                    default: $crate::settings!(@first $($($otherwise,)? $(stringify!($default),)?)?),
                    auto: $crate::settings!(@first $($($auto,)?)?),
                    range: $crate::settings!(@first $($($range,)?)?),
                }
            ),*];

            fn given(&self) -> Vec<&'static str> {
                let all = [$(self.$field.as_ref().map(|_| stringify!($field))),*];
                all.into_iter().flatten().collect()
            }
        }

        #[allow(rustdoc::broken_intra_doc_links)]
        impl $name {
            /// No setting given.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $crate::settings!(
                    @builder
                    [
                        #[doc = concat!($summary, ".")]
                        $(
                            $(#[doc = concat!(" Default: `", stringify!($default), "`.")])?
                            $(#[doc = concat!(" Left out: ", $otherwise, ".")])?
                            $(#[doc = concat!(" Under the preset `auto`: ", $auto, ".")])?
                        )?
                    ]
                    $field $type $($($of)*)?
                );
                $crate::settings!(@accessors $field, $type $(<$($of),*>)? $($(, $default)?)?);
            )*

            /// These settings, with those that were left out taken from `fallback`.
            #[must_use]
            pub fn or(&self, fallback: &Self) -> Self {
                Self {
                    $($field: self.$field().or_else(|| fallback.$field()),)*
                    $($($other: self.$other.clone(),)*)?
                }
            }

            /// Fails on the first setting that is out of its range.
            fn check_ranges(&self) -> $crate::Result<()> {
                $($($(
                    if let Some(value) = self.$field {
                        $range.check(stringify!($field), value as f64, value)?;
                    }
                )?)?)*
                Ok(())
            }
        }
    };

    (@first) => { None };
    (@first $first:expr, $($rest:expr,)*) => { Some($first) };

    (@kind $kind:ident ; $($type:ident)*) => { $crate::internal::SettingKind::$kind };
    (@kind ; usize) => { $crate::internal::SettingKind::Count };
    (@kind ; u64) => { $crate::internal::SettingKind::Count };
    (@kind ; f64) => { $crate::internal::SettingKind::Number };
    (@kind ; char) => { $crate::internal::SettingKind::Character };
    (@kind ; bool) => { $crate::internal::SettingKind::Switch };
    (@kind ; Vec usize) => { $crate::internal::SettingKind::Counts };
    (@kind ; Vec String) => { $crate::internal::SettingKind::Columns };
    (@kind ; BTreeMap String $value:ident) => { $crate::internal::SettingKind::NameByColumn };
    (@kind ; $type:ident) => { $crate::internal::SettingKind::Name };

    (@accessors $field:ident, $type:ty $(, $default:expr)?) => {
        $crate::internal::paste! {
            #[doc = concat!("The value given to [`Self::with_", stringify!($field), "`], if any.")]
            pub fn $field(&self) -> Option<$type> {
                self.$field.clone()
            }

            #[doc(hidden)]
            #[must_use]
            pub fn [<without_ $field>](mut self) -> Self {
                self.$field = None;
                self
            }

            $(
                #[doc(hidden)]
                pub fn [<$field _or_default>](&self) -> $type {
                    self.$field().unwrap_or_else(|| $default)
                }
            )?
        }
    };

    // Builders take text, lists and maps in any form that turns into them.
    (@builder $docs:tt $field:ident String) => {
        $crate::settings!(@method $docs $field, impl Into<String>, $field.into());
    };
    (@builder $docs:tt $field:ident Vec String) => {
        $crate::settings!(
            @method $docs $field,
            impl IntoIterator<Item: Into<String>>,
            $field.into_iter().map(Into::into).collect()
        );
    };
    (@builder $docs:tt $field:ident Vec $item:ident) => {
        $crate::settings!(@method $docs $field, impl Into<Vec<$item>>, $field.into());
    };
    (@builder $docs:tt $field:ident BTreeMap String $value:ident) => {
        $crate::settings!(
            @method $docs $field,
            impl IntoIterator<Item = (impl Into<String>, $value)>,
            $field.into_iter().map(|(key, value)| (key.into(), value)).collect()
        );
    };
    (@builder $docs:tt $field:ident $type:ident) => {
        $crate::settings!(@method $docs $field, $type, $field);
    };
    (@method [$($docs:tt)*] $field:ident, $given:ty, $value:expr) => {
        $crate::internal::paste! {
            $($docs)*
            #[must_use]
            pub fn [<with_ $field>](mut self, $field: $given) -> Self {
                self.$field = Some($value);
                self
            }
        }
    };
}
