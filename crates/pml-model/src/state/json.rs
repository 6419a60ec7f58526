//! Settings as JSON that reads back as what was written.

use serde::ser::{self, Error as _, Serialize};
use serde_json::{Error, Value};

/// With the store's limit on nested parts, this keeps a file within what the JSON parser reads.
const MAX_DEPTH: usize = 48;

pub(crate) fn to_json<T: Serialize + ?Sized>(value: &T) -> Result<Value, Error> {
    value.serialize(FiniteCheck)?;
    let mut json = serde_json::to_value(value)?;
    if depth(&json) > MAX_DEPTH {
        return Err(Error::custom(format!("it nests more than {MAX_DEPTH} levels deep")));
    }
    // Another crate may have switched on serde_json's `preserve_order`.
    json.sort_all_objects();
    Ok(json)
}

fn depth(json: &Value) -> usize {
    match json {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Fails on NaN and the infinities, which serde_json would write as `null`.
struct FiniteCheck;

macro_rules! accept {
    ($output:ty = $value:expr; $($method:ident($($argument:ty),*)),*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$output, Error> {
            Ok($value)
        }
    )*};
}

macro_rules! descend {
    ($($method:ident($($argument:ty),*)),*) => {$(
        fn $method<T: Serialize + ?Sized>(self, $(_: $argument,)* value: &T) -> Result<(), Error> {
            value.serialize(self)
        }
    )*};
}

impl ser::Serializer for FiniteCheck {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f32(self, value: f32) -> Result<(), Error> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        if value.is_finite() {
            return Ok(());
        }
        Err(Error::custom(format!("it holds {value}, which JSON cannot; save it in a tensor")))
    }

    accept!(() = ();
        serialize_bool(bool), serialize_char(char), serialize_str(&str), serialize_bytes(&[u8]),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64),
        serialize_i128(i128), serialize_u128(u128), serialize_none(), serialize_unit(),
        serialize_unit_struct(&'static str),
        serialize_unit_variant(&'static str, u32, &'static str)
    );
    accept!(Self = Self;
        serialize_seq(Option<usize>), serialize_map(Option<usize>), serialize_tuple(usize),
        serialize_tuple_struct(&'static str, usize), serialize_struct(&'static str, usize),
        serialize_tuple_variant(&'static str, u32, &'static str, usize),
        serialize_struct_variant(&'static str, u32, &'static str, usize)
    );
    descend!(
        serialize_some(),
        serialize_newtype_struct(&'static str),
        serialize_newtype_variant(&'static str, u32, &'static str)
    );
}

macro_rules! compounds {
    ($($compound:ident { $($method:ident($($key:ty)?)),* })*) => {$(
        impl ser::$compound for FiniteCheck {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(
                &mut self,
                $(_: $key,)?
                value: &T,
            ) -> Result<(), Error> {
                value.serialize(Self)
            })*

            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(&'static str) }
    SerializeStructVariant { serialize_field(&'static str) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[derive(serde::Serialize)]
    enum Limit {
        Between { high: Option<f32> },
    }

    #[test]
    fn a_number_that_json_cannot_hold_is_refused_wherever_it_is() {
        let nested = |high| BTreeMap::from([("limits", vec![(1, Limit::Between { high })])]);
        assert!(to_json(&nested(None)).is_ok() && to_json(&nested(Some(1.5))).is_ok());
        for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            let error = to_json(&nested(Some(bad))).unwrap_err().to_string();
            assert!(error.contains(&bad.to_string()), "{error}");
        }
    }

    #[test]
    fn nesting_that_could_not_be_read_back_is_refused() {
        let nest = |levels| (0..levels).fold(Value::Null, |inner, _| Value::Array(vec![inner]));
        assert!(to_json(&nest(MAX_DEPTH)).is_ok() && to_json(&nest(MAX_DEPTH + 1)).is_err());
    }
}
