//! Reading settings from JSON.

use crate::arguments::Text;
use crate::status::Outcome;
use pml::model::internal::did_you_mean;
use pml::{Error, ErrorKind};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use std::fmt::Display;

pub(crate) fn refused(name: &str, cause: impl Display) -> Error {
    Error::new(ErrorKind::Setting, format!("{name}: {cause}"))
}

pub(crate) fn unknown(what: &str, name: &str, known: &[&str]) -> Error {
    let message = format!("there is no {what} {name:?}; {}", did_you_mean(name, known));
    Error::new(ErrorKind::Setting, message)
}

/// An object of settings, which is empty for NULL. A key whose value is null counts as left out.
pub(crate) fn settings<T: DeserializeOwned>(text: &Text, name: &str) -> Outcome<T> {
    let mut object: serde_json::Map<String, Value> =
        serde_json::from_str(text.optional(name)?.unwrap_or("{}"))
            .map_err(|cause| refused(name, format_args!("not a JSON object: {cause}")))?;
    object.retain(|_, value| !value.is_null());
    // The parser's message names no key, so the text around the fault is shown.
    let text = Value::Object(object).to_string();
    Ok(serde_json::from_str(&text).map_err(|cause| refused(name, near(&text, &cause)))?)
}

fn near(text: &str, cause: &serde_json::Error) -> String {
    let message = cause.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start);
    let end = text.ceil_char_boundary(cause.column());
    format!("{message}, at {}", &text[text.floor_char_boundary(end.saturating_sub(60))..end])
}

/// One of several kinds of thing: `{"kind": "dense", "inputs": 4}`, or just `"relu"`.
pub(crate) struct Named<T>(pub(crate) T);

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
pub(crate) trait Given: Sized {
    fn given<T>(self, value: Option<T>, with: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => with(self, value),
            None => self,
        }
    }
}

impl<T> Given for T {}
