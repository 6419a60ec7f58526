//! Reading settings from JSON.

use crate::arguments::Text;
use crate::status::Outcome;
use pml::model::internal::did_you_mean;
use pml::model::internal::json::{parse_settings, refused};
use pml::{Error, ErrorKind};
use serde::de::DeserializeOwned;

pub(crate) fn unknown(what: &str, name: &str, known: &[&str]) -> Error {
    let message = format!("there is no {what} {name:?}; {}", did_you_mean(name, known));
    Error::new(ErrorKind::Setting, message)
}

/// An object of settings, which is empty for NULL. A key whose value is null counts as left out.
pub(crate) fn settings<T: DeserializeOwned>(text: &Text, name: &str) -> Outcome<T> {
    Ok(parse_settings(object(text, name)?, name)?)
}

/// The text of such an object.
pub(crate) fn object<'a>(text: &'a Text, name: &str) -> Outcome<&'a str> {
    Ok(text.optional(name)?.unwrap_or("{}"))
}

/// A JSON array of values.
pub(crate) fn list<T: DeserializeOwned>(text: &str, name: &str) -> Outcome<Vec<T>> {
    Ok(serde_json::from_str(text).map_err(|cause| refused(name, cause))?)
}
