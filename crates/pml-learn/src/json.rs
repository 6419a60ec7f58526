//! Single settings to and from JSON.

use pml_model::{Error, ErrorKind, Result};
use serde::Serialize;
use serde::de::value::MapDeserializer;
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Map, Value};
use std::fmt;

/// The fields of a settings struct.
pub(crate) fn fields(settings: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(settings) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

/// Settings in which only `name` is given.
pub(crate) fn parse_setting<T: DeserializeOwned>(name: &str, value: &Value) -> Result<T> {
    let object = Value::from_iter([(name, value.clone())]);
    T::deserialize(&object).map_err(|cause| {
        let why = match T::deserialize(ChoiceFinder(&object)) {
            Err(Refusal::NotAmong(choices)) => format!("the choices are {}", choices.join(", ")),
            _ => cause.to_string(),
        };
        Error::new(ErrorKind::Setting, format!("{name} cannot be {value}: {why}"))
    })
}

/// Reads a value that was refused once more, to learn which names its enum would have taken.
/// `serde_json` has them only inside its message.
struct ChoiceFinder<'a>(&'a Value);

#[derive(Debug)]
enum Refusal {
    NotAmong(&'static [&'static str]),
    Other,
}

impl<'de> Deserializer<'de> for ChoiceFinder<'_> {
    type Error = Refusal;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        let entries = self.0.as_object().ok_or(Refusal::Other)?;
        let entries = entries.iter().map(|(key, value)| (key.as_str(), ChoiceFinder(value)));
        visitor.visit_map(MapDeserializer::new(entries))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        match self.0.as_str() {
            Some(name) if choices.contains(&name) => visitor.visit_enum(name.into_deserializer()),
            _ => Err(Refusal::NotAmong(choices)),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Refusal> for ChoiceFinder<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl de::Error for Refusal {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Other
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the value is refused")
    }
}

impl std::error::Error for Refusal {}
