//! Parts that another language saved, and that only it can build again.

use super::{Registry, State, StateReader, StateWriter, insert};
use crate::{Error, ErrorKind, Result};
use serde_json::Value;
use std::collections::BTreeMap;

/// The setting in which such a part lists the classes that it needs.
const CLASSES: &str = "foreign_classes";

/// The error for loading `state` in Rust, if it is such a part. Its kind begins with its language.
pub(super) fn refusal(state: &State) -> Option<Error> {
    let classes = state.settings.get(CLASSES)?.as_array()?;
    let names: Vec<&str> = classes.iter().filter_map(|class| class.as_str()).collect();
    let language = state.kind.split('.').next()?.to_uppercase();
    let message = format!(
        "the model holds {}, written in {language}; only {language} can load it, if those classes are allowed",
        names.join(", ")
    );
    Some(Error::new(ErrorKind::Model, message))
}

/// A part with `settings` that can be read back, and as yet no tensors, blobs or children.
///
/// # Errors
/// If a setting nests too deeply.
pub fn new_state(kind: &str, version: u32, settings: &BTreeMap<String, Value>) -> Result<State> {
    let mut writer = StateWriter(State { kind: kind.into(), version, ..State::default() });
    settings.iter().try_for_each(|(key, value)| writer.setting(key, value))?;
    Ok(writer.0)
}

/// `registry` for a load on behalf of another language, which will build its own parts.
pub fn accepting_foreign(mut registry: Registry) -> Registry {
    registry.accepts_foreign = true;
    registry
}

/// Saves another language's `part` as a child.
///
/// # Errors
/// If the key is taken.
pub fn save_foreign(writer: &mut StateWriter, key: &str, part: &State) -> Result<()> {
    insert(&mut writer.0.children, key, part.clone())
}

/// What [`save_foreign`] saved, if anything.
///
/// # Errors
/// Naming the part's classes, unless the load is [`accepting_foreign`].
pub fn load_foreign(reader: &StateReader<'_>, key: &str) -> Result<Option<State>> {
    match reader.state.children.get(key) {
        Some(part) if !reader.registry.accepts_foreign => Err(refusal(part).unwrap_or_else(|| {
            reader.invalid(format!("only the program that saved {:?} can load it", part.kind))
        })),
        part => Ok(part.cloned()),
    }
}

/// A child in its saved form, to be loaded later or never.
///
/// # Errors
/// If the key is missing.
pub fn raw_child(reader: &StateReader<'_>, key: &str) -> Result<State> {
    let child = reader.state.children.get(key).cloned();
    child.ok_or_else(|| reader.invalid(format!("its part {key:?} is missing")))
}
