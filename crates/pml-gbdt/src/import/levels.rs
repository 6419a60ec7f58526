//! The levels of a categorical feature.

use super::{Imported, unsupported};
use pml_model::Result;
use serde_json::Value;

/// In the order of their codes.
#[derive(Clone, Debug)]
pub(super) struct Levels {
    pub(super) names: Vec<String>,
    /// Whether the file holds them as text, so that they only look like numbers or booleans.
    pub(super) are_text: bool,
}

impl Levels {
    pub(super) fn from_json(levels: &[Value]) -> Result<Self> {
        let names = levels.iter().map(level_text).collect::<Result<_>>()?;
        Ok(Self { names, are_text: levels.iter().any(Value::is_string) })
    }
}

/// Whether the model's file says that the levels of `feature` are text.
pub fn are_text(imported: &Imported, feature: usize) -> bool {
    imported.levels[feature].as_ref().is_some_and(|levels| levels.are_text)
}

/// A level as a cell of a table would spell it.
pub(super) fn level_text(level: &Value) -> Result<String> {
    match level {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) if number.is_f64() => {
            Ok(number.as_f64().unwrap_or_default().to_string())
        }
        Value::Number(_) | Value::Bool(_) => Ok(level.to_string()),
        _ => Err(unsupported("a category level that is not text, a number or a boolean")),
    }
}
