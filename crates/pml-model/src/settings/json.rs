//! Reading settings from JSON.

use crate::{Error, ErrorKind, Result};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};
use std::fmt::Display;

/// The error for a setting whose value cannot be read.
pub fn refused(name: &str, cause: impl Display) -> Error {
    Error::new(ErrorKind::Setting, format!("{name}: {cause}"))
}

/// An object of settings, which errors call `name`. A key whose value is null counts as left out.
///
/// # Errors
/// If it is no JSON object, or has an unknown key or a value of the wrong type.
pub fn parse_settings<T: DeserializeOwned>(json: &str, name: &str) -> Result<T> {
    let mut object: Map<String, Value> = serde_json::from_str(json)
        .map_err(|cause| refused(name, format_args!("not a JSON object: {cause}")))?;
    object.retain(|_, value| !value.is_null());
    // The parser's message names no key, so the text around the fault is shown.
    let text = Value::Object(object).to_string();
    serde_json::from_str(&text).map_err(|cause| refused(name, near(&text, &cause)))
}

fn near(text: &str, cause: &serde_json::Error) -> String {
    let message = cause.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start);
    let end = text.ceil_char_boundary(cause.column());
    format!("{message}, at {}", &text[text.floor_char_boundary(end.saturating_sub(60))..end])
}

/// One of several kinds of thing: `{"kind": "dense", "inputs": 4}`, or just `"relu"`.
pub struct Named<T>(pub T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let object = match Value::deserialize(deserializer)? {
            Value::String(kind) => json!({ "kind": kind }),
            object @ Value::Object(_) => object,
            other => return Err(D::Error::custom(format!("{other} is not a name or an object"))),
        };
        T::deserialize(&object).map(Self).map_err(D::Error::custom)
    }
}

/// Builder methods for settings that may have been left out.
pub trait Given: Sized {
    /// Applies `with` if there is a `value`.
    fn given<T>(self, value: Option<T>, with: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => with(self, value),
            None => self,
        }
    }
}

impl<T> Given for T {}
