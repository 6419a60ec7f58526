//! The levels of a categorical feature.

use super::{Imported, unsupported};
use pml_model::Result;
use serde_json::Value;
use std::fmt;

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

    /// Whether `others` are these levels, with numbers and booleans in any spelling.
    pub(super) fn equal(&self, others: &[String]) -> bool {
        let is_same = |(a, b): (&String, &String)| {
            a == b || (as_number(a).is_some() && as_number(a) == as_number(b))
        };
        self.names.len() == others.len() && self.names.iter().zip(others).all(is_same)
    }

    /// Whether each level is its own code, as in 0, 1, 2 or false, true.
    pub(super) fn are_codes(&self) -> bool {
        self.names.iter().zip(0..).all(|(level, code)| as_number(level) == Some(f64::from(code)))
    }

    /// Whether a column of numbers would accept them without an error.
    pub(super) fn pass_for_numbers(&self) -> bool {
        self.names.iter().all(|level| as_number(level).is_some())
    }
}

/// The first few, for a message.
impl fmt::Display for Levels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 4;
        let shown: Vec<String> =
            self.names.iter().take(SHOWN).map(|level| format!("{level:?}")).collect();
        write!(f, "{}{}", shown.join(", "), if self.names.len() > SHOWN { ", ..." } else { "" })
    }
}

fn as_number(level: &str) -> Option<f64> {
    let boolean = || level.to_ascii_lowercase().parse::<bool>().ok().map(f64::from);
    level.trim().parse().ok().or_else(boolean)
}

/// Whether the model's file says that the levels of `feature` are text.
pub fn levels_are_text(imported: &Imported, feature: usize) -> bool {
    imported.levels[feature].as_ref().is_some_and(|levels| levels.are_text)
}

/// Whether the model's file says that its class labels are text.
pub fn classes_are_text(imported: &Imported) -> bool {
    imported.classes.as_ref().is_some_and(|classes| classes.are_text)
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
