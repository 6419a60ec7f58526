//! Column types and single cells.

use crate::calendar::{DAY_MICROS, civil};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Gives a plain enum the `name`, `Display` and `FromStr` that match its serde spelling.
macro_rules! named {
    ($type:ty, $setting:literal, $($variant:ident => $name:literal),+) => {
        impl $type {
            /// The name used in options, messages and saved files.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                match name {
                    $($name => Ok(Self::$variant),)+
                    _ => {
                        let known = format!("one of {}", [$($name),+].join(", "));
                        Err($crate::Error::setting($setting, format_args!("{name:?}"), &known))
                    }
                }
            }
        }
    };
}
pub(crate) use named;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ColumnType {
    /// Whole numbers that fit an `i64`.
    Integer,
    /// Floating-point numbers.
    Float,
    /// True or false.
    Boolean,
    /// Unicode text.
    Text,
    /// Calendar days.
    Date,
    /// Points in time. Those with a zone are held in UTC.
    Timestamp,
    /// Lists, structs and other Arrow types that can be carried along, but not used.
    Unsupported,
}

named!(ColumnType, "the type", Integer => "integer", Float => "float", Boolean => "boolean",
    Text => "text", Date => "date", Timestamp => "timestamp", Unsupported => "unsupported");

impl ColumnType {
    /// Whether this is `Integer` or `Float`.
    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Float)
    }

    /// Whether this is `Date` or `Timestamp`.
    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }

    /// The type that holds the values of both, other than as their text.
    pub(crate) fn common(self, other: Self) -> Option<Self> {
        if self == other {
            Some(self)
        } else if self.is_number() && other.is_number() {
            Some(Self::Float)
        } else {
            (self.is_time() && other.is_time()).then_some(Self::Timestamp)
        }
    }

    pub(crate) fn check_usable(self) -> Result<()> {
        match self {
            Self::Unsupported => Err(Error::setting("the type", self, "a type that holds values")),
            _ => Ok(()),
        }
    }
}

/// One cell. It displays as it is written to CSV, a missing cell as nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Null or NaN.
    Missing,
    /// A whole number.
    Integer(i64),
    /// A number other than NaN.
    Float(f64),
    /// True or false.
    Boolean(bool),
    /// Text.
    Text(&'a str),
    /// Days since 1970-01-01.
    Date(i32),
    /// Microseconds since 1970-01-01T00:00:00.
    Timestamp(i64),
}

impl<'a> Value<'a> {
    /// Whether the cell is null or NaN.
    pub fn is_missing(self) -> bool {
        matches!(self, Self::Missing)
    }

    /// The cell as a number: 0 or 1 for a boolean, seconds since 1970 for a date or timestamp.
    /// `None` for text and for a missing cell.
    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Missing | Self::Text(_) => None,
            Self::Integer(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            Self::Boolean(value) => Some(f64::from(value)),
            Self::Date(days) => Some(f64::from(days) * 86_400.0),
            Self::Timestamp(micros) => Some(
                micros.div_euclid(1_000_000) as f64 + micros.rem_euclid(1_000_000) as f64 / 1e6,
            ),
        }
    }

    /// The cell's text, if it is text.
    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn column_type(self) -> Option<ColumnType> {
        Some(match self {
            Self::Missing => return None,
            Self::Integer(_) => ColumnType::Integer,
            Self::Float(_) => ColumnType::Float,
            Self::Boolean(_) => ColumnType::Boolean,
            Self::Text(_) => ColumnType::Text,
            Self::Date(_) => ColumnType::Date,
            Self::Timestamp(_) => ColumnType::Timestamp,
        })
    }
}

/// NaN becomes [`Value::Missing`].
impl From<f64> for Value<'_> {
    #[inline]
    fn from(value: f64) -> Self {
        if value.is_nan() { Self::Missing } else { Self::Float(value) }
    }
}

impl From<i64> for Value<'_> {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<bool> for Value<'_> {
    fn from(value: bool) -> Self {
        Self::Boolean(value)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(value: &'a str) -> Self {
        Self::Text(value)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Missing => Ok(()),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) => f.write_str(zmij::Buffer::new().format(value)),
            Self::Boolean(value) => write!(f, "{value}"),
            Self::Text(text) => f.write_str(text),
            Self::Date(days) => match i64::from(days).checked_mul(DAY_MICROS).and_then(civil) {
                Some(moment) => write!(f, "{}", moment.date()),
                None => write!(f, "{days} days after 1970"),
            },
            Self::Timestamp(micros) => match civil(micros) {
                Some(moment) => write!(f, "{moment}"),
                None => write!(f, "{micros} microseconds after 1970"),
            },
        }
    }
}

/// Numbers, booleans and text serialize as such, dates as ISO text, a missing cell as none.
impl Serialize for Value<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Missing => serializer.serialize_none(),
            Self::Integer(value) => serializer.serialize_i64(value),
            Self::Float(value) => serializer.serialize_f64(value),
            Self::Boolean(value) => serializer.serialize_bool(value),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Date(_) | Self::Timestamp(_) => serializer.collect_str(self),
        }
    }
}

/// `text` in quotes for a message, cut short if it is long.
pub(crate) fn quote_truncated(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
