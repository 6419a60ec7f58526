//! Reading a cell of any type as the type that a column should have.
//!
//! Frames, files and single rows all pass through here, which is why they score alike.

use super::date::{DateOrder, moment, month};
use super::number::plain;
use super::{NullRule, boolean, boolean_word, trim};
use crate::calendar::DAY_MICROS;
use crate::value::quote_truncated;
use crate::{ColumnType, Error, ErrorKind, Result, Value};
use std::fmt::Write;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

#[derive(Clone, Copy)]
pub(crate) struct Converter<'r> {
    pub(crate) to: ColumnType,
    pub(crate) order: Option<DateOrder>,
    pub(crate) nulls: &'r NullRule,
}

/// `value` as an integer, if it is one.
pub(crate) fn whole(value: f64) -> Option<i64> {
    (value.fract() == 0.0 && value.abs() < i64::MAX as f64).then_some(value as i64)
}

impl Converter<'_> {
    /// `value` in the family of `self.to`: a number, a boolean, or a date or timestamp. Anything
    /// suits text.
    #[inline]
    pub(crate) fn read<'v>(&self, value: Value<'v>) -> Result<Value<'v>> {
        let parsed = match value {
            Value::Text(text) if self.to != ColumnType::Text => self.parse(trim(text)),
            _ => Some(value),
        };
        let read = parsed.and_then(|parsed| match parsed {
            _ if self.to == ColumnType::Text => Some(parsed),
            Value::Missing => Some(parsed),
            Value::Date(_) | Value::Timestamp(_) => self.to.is_time().then_some(parsed),
            _ if self.to.is_time() => None,
            _ if self.to == ColumnType::Boolean => {
                let bit = parsed.number().filter(|&bit| bit == 0.0 || bit == 1.0)?;
                Some(Value::Boolean(bit == 1.0))
            }
            Value::Boolean(bit) => Some(Value::Integer(bit.into())),
            _ => Some(parsed),
        });
        read.ok_or_else(|| self.type_mismatch(value))
    }

    fn parse(&self, text: &str) -> Option<Value<'static>> {
        if self.nulls.matches(text) {
            Some(Value::Missing)
        } else if self.to.is_time() {
            moment(text, self.order).or_else(|| month(text))
        } else if let Some(bit) = boolean_word(text).filter(|_| self.to == ColumnType::Boolean) {
            Some(Value::Boolean(bit))
        } else {
            plain(text).map(|number| number.value()).or_else(|| boolean(text).map(Value::Boolean))
        }
    }

    /// `value` as exactly `self.to`, unless that is text. Nothing is rounded to fit, except that a
    /// large integer becomes the nearest float.
    pub(crate) fn exact<'v>(&self, value: Value<'v>) -> Result<Value<'v>> {
        let exact = match (self.read(value)?, self.to) {
            (Value::Float(value), ColumnType::Integer) => whole(value).map(Value::Integer),
            (Value::Integer(value), ColumnType::Float) => Some(Value::Float(value as f64)),
            (Value::Date(days), ColumnType::Timestamp) => {
                i64::from(days).checked_mul(DAY_MICROS).map(Value::Timestamp)
            }
            (Value::Timestamp(micros), ColumnType::Date) => {
                (micros % DAY_MICROS == 0).then_some(Value::Date((micros / DAY_MICROS) as i32))
            }
            (read, _) => Some(read),
        };
        exact.ok_or_else(|| {
            let message = format!(
                "{} does not fit the type {}",
                quote_truncated(&value.to_string()),
                self.to
            );
            Error::new(ErrorKind::Parse, message)
        })
    }

    /// `value` as a number, NaN if it is missing. Text is parsed even in a text column.
    #[inline]
    pub(crate) fn number(&self, value: Value<'_>) -> Result<f64> {
        let to = if self.to == ColumnType::Text { ColumnType::Float } else { self.to };
        Ok(Self { to, ..*self }.read(value)?.number().unwrap_or(f64::NAN))
    }

    /// The one spelling of `value` as a category, so that `7`, `7.0` and `"7"` are the same level.
    /// `None` if it is missing.
    pub(crate) fn key<'k>(&self, value: Value<'k>, key: &'k mut String) -> Result<Option<&'k str>> {
        key.clear();
        let canonical = match self.read(value)? {
            Value::Missing => return Ok(None),
            Value::Text(text) => {
                let text = trim(text);
                if self.nulls.matches_text(text) {
                    return Ok(None);
                }
                if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
                    return Ok(Some(text));
                }
                key.extend(text.nfc());
                return Ok(Some(key));
            }
            Value::Float(value) => whole(value).map_or(Value::Float(value), Value::Integer),
            Value::Timestamp(micros) if micros % DAY_MICROS == 0 => {
                Value::Date((micros / DAY_MICROS) as i32)
            }
            other => other,
        };
        write!(key, "{canonical}").expect("a string accepts any text");
        Ok(Some(key))
    }

    #[cold]
    pub(crate) fn type_mismatch(&self, value: Value<'_>) -> Error {
        let expected = match self.to {
            ColumnType::Boolean => "true or false",
            ColumnType::Date | ColumnType::Timestamp => "a date such as 2024-01-31",
            _ => "a number",
        };
        Error::new(
            ErrorKind::Parse,
            format!("{} is not {expected}", quote_truncated(&value.to_string())),
        )
    }
}
