//! A model's document, in the two encodings that XGBoost has: JSON with bare `NaN` and `Infinity`, and UBJSON.
//!
//! A number that is not finite becomes a string, such as `"Infinity"`.

use super::damaged;
use pml_model::Result;
use serde_json::{Map, Value};

const MAX_DEPTH: usize = 32;
/// A value takes 32 bytes in memory and can take one in the file.
const MAX_VALUES: usize = 100_000_000;

pub(super) fn parse(bytes: &[u8]) -> Result<Value> {
    if matches!(bytes.get(1), Some(b'L' | b'l' | b'I' | b'U' | b'i' | b'#')) {
        let mut reader = Ubjson { rest: bytes, values: 0 };
        let marker = reader.marker()?;
        return reader.value(marker, 0);
    }
    if bytes.iter().filter(|&&byte| byte == b',').count() > MAX_VALUES {
        return Err(too_many_values());
    }
    serde_json::from_slice(&quote_bare_words(bytes)).map_err(damaged)
}

/// XGBoost writes some numbers as strings, and some flags as booleans.
pub(super) fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).or(value.as_bool().map(f64::from))
}

pub(super) fn as_index(number: f64) -> Result<usize> {
    let is_index = (0.0..=f64::from(i32::MAX)).contains(&number) && number.fract() == 0.0;
    is_index.then_some(number as usize).ok_or_else(|| damaged(format!("{number} is not an index")))
}

pub(super) fn number(parent: &Value, key: &str) -> Result<f64> {
    as_number(&parent[key]).ok_or_else(|| damaged(format!("{key} is missing")))
}

pub(super) fn count(parent: &Value, key: &str) -> Result<usize> {
    as_index(number(parent, key)?)
}

/// The array under `key`; empty if there is none.
pub(super) fn array<'a>(parent: &'a Value, key: &str) -> &'a [Value] {
    parent[key].as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn item(parent: &Value, key: &str, at: usize) -> Result<f64> {
    as_number(&parent[key][at]).ok_or_else(|| damaged(format!("{key} has no number at {at}")))
}

fn too_many_values() -> pml_model::Error {
    pml_model::Error::new(
        pml_model::ErrorKind::Limit,
        format!("a model file may hold up to {MAX_VALUES} values"),
    )
}

fn quote_bare_words(mut rest: &[u8]) -> Vec<u8> {
    let mut quoted = Vec::with_capacity(rest.len());
    let mut in_string = false;
    while let Some(&byte) = rest.first() {
        let words: [&[u8]; 3] = [b"NaN", b"Infinity", b"-Infinity"];
        let word = words.into_iter().find(|word| !in_string && rest.starts_with(word));
        let escape = if in_string && byte == b'\\' { 2 } else { 1 };
        let (taken, after) = rest.split_at(word.map_or(escape, <[u8]>::len).min(rest.len()));
        quoted.extend(word.map(|_| b'"'));
        quoted.extend(taken);
        quoted.extend(word.map(|_| b'"'));
        in_string ^= byte == b'"';
        rest = after;
    }
    quoted
}

struct Ubjson<'a> {
    rest: &'a [u8],
    values: usize,
}

impl Ubjson<'_> {
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) =
            self.rest.split_first_chunk().ok_or_else(|| damaged("it ends early"))?;
        self.rest = rest;
        Ok(*bytes)
    }

    fn marker(&mut self) -> Result<u8> {
        Ok(self.bytes::<1>()?[0])
    }

    fn skip(&mut self, marker: u8) -> bool {
        self.rest.strip_prefix(&[marker]).map(|rest| self.rest = rest).is_some()
    }

    fn integer(&mut self, marker: u8) -> Result<i64> {
        Ok(match marker {
            b'i' => i8::from_be_bytes(self.bytes()?).into(),
            b'U' | b'C' => self.marker()?.into(),
            b'I' => i16::from_be_bytes(self.bytes()?).into(),
            b'l' => i32::from_be_bytes(self.bytes()?).into(),
            b'L' => i64::from_be_bytes(self.bytes()?),
            _ => return Err(damaged(format!("the byte {marker} marks no UBJSON value"))),
        })
    }

    /// A count of things that each take at least one of the remaining bytes.
    fn length(&mut self) -> Result<usize> {
        let marker = self.marker()?;
        let length = usize::try_from(self.integer(marker)?).ok();
        length.filter(|&length| length <= self.rest.len()).ok_or_else(|| damaged("it ends early"))
    }

    fn string(&mut self) -> Result<String> {
        let length = self.length()?;
        let (bytes, rest) = self.rest.split_at(length);
        self.rest = rest;
        String::from_utf8(bytes.to_vec()).map_err(|_| damaged("a string is not UTF-8"))
    }

    fn value(&mut self, marker: u8, depth: usize) -> Result<Value> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(too_many_values());
        }
        let float = |x: f64| if x.is_finite() { x.into() } else { x.to_string().into() };
        Ok(match marker {
            b'Z' => Value::Null,
            b'T' | b'F' => (marker == b'T').into(),
            b'd' => float(f32::from_be_bytes(self.bytes()?).into()),
            b'D' => float(f64::from_be_bytes(self.bytes()?)),
            b'S' => self.string()?.into(),
            b'[' | b'{' if depth == MAX_DEPTH => return Err(damaged("it is nested too deeply")),
            b'[' | b'{' => self.container(marker == b'{', depth)?,
            _ => self.integer(marker)?.into(),
        })
    }

    fn container(&mut self, is_object: bool, depth: usize) -> Result<Value> {
        let shared_marker = self.skip(b'$').then(|| self.marker()).transpose()?;
        let mut left = self.skip(b'#').then(|| self.length()).transpose()?;
        if shared_marker.is_some_and(|marker| left.is_none() || b"ZTF".contains(&marker)) {
            return Err(damaged("a typed array has no count or no content"));
        }
        let mut items = Vec::new();
        let mut fields = Map::new();
        while left.map_or_else(|| !self.skip(if is_object { b'}' } else { b']' }), |left| left > 0)
        {
            left = left.map(|left| left - 1);
            let key = is_object.then(|| self.string()).transpose()?;
            let marker = shared_marker.map_or_else(|| self.marker(), Ok)?;
            let value = self.value(marker, depth + 1)?;
            match key {
                Some(key) => drop(fields.insert(key, value)),
                None => items.push(value),
            }
        }
        Ok(if is_object { fields.into() } else { items.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_words_are_read_outside_strings_only() {
        let value = parse(br#"{"a \" NaN":[NaN,-Infinity,-1]}"#).unwrap();
        assert_eq!(value, serde_json::json!({"a \" NaN": ["NaN", "-Infinity", -1]}));
    }

    #[test]
    fn deep_nesting_is_an_error_in_both_encodings() {
        for start in [&b"{\"a\":"[..], b"{i\x01a"] {
            assert!(parse(&[start, &[b'['; 100_000]].concat()).is_err());
        }
    }
}
