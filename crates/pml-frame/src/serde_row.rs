//! Visiting the cells of a Rust struct or map, through serde.

use crate::{Error, ErrorKind, Result, Value};
use serde::ser::{self, Impossible, Serialize, Serializer};
use std::fmt::{self, Write};

/// Receives the cells of a row.
pub(crate) trait Visitor {
    /// The slot for the cell of this name, or `None` to pass over it unread.
    fn slot(&mut self, name: &str) -> Option<usize>;
    fn name(&self, slot: usize) -> &str;
    fn cell(&mut self, slot: usize, value: Value<'_>) -> Result<()>;
}

/// Shows `visitor` each field of a struct or entry of a map. `text` is scratch space.
pub(crate) fn visit<R: Serialize + ?Sized>(
    row: &R,
    visitor: &mut impl Visitor,
    text: &mut String,
) -> Result<()> {
    row.serialize(Row { visitor, text, slot: None }).map_err(|failure| failure.0)
}

#[derive(Debug)]
struct Failure(Error);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Failure {}

impl ser::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Error::new(ErrorKind::Data, message.to_string()))
    }
}

type Done = Result<(), Failure>;
type Refused = Impossible<(), Failure>;

/// Serializer methods that fail with `$message`.
macro_rules! refuse {
    ($message:expr; $($method:ident $(<$generic:ident>)? ($($argument:ty),*) -> $output:ty;)*) => {$(
        fn $method $(<$generic: Serialize + ?Sized>)? (self, $(_: $argument),*) -> Result<$output, Failure> {
            Err(ser::Error::custom($message))
        }
    )*};
}

/// What neither a row nor a cell can be, and the wrappers that both see through.
macro_rules! common_methods {
    ($message:expr) => {
        type Ok = ();
        type Error = Failure;
        type SerializeSeq = Refused;
        type SerializeTuple = Refused;
        type SerializeTupleStruct = Refused;
        type SerializeTupleVariant = Refused;
        type SerializeStructVariant = Refused;

        refuse! { $message;
            serialize_bytes(&[u8]) -> ();
            serialize_seq(Option<usize>) -> Refused;
            serialize_tuple(usize) -> Refused;
            serialize_tuple_struct(&'static str, usize) -> Refused;
            serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Refused;
            serialize_struct_variant(&'static str, u32, &'static str, usize) -> Refused;
            serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> ();
        }

        fn serialize_some<T: Serialize + ?Sized>(self, inner: &T) -> Done {
            inner.serialize(self)
        }

        fn serialize_newtype_struct<T: Serialize + ?Sized>(
            self,
            _: &'static str,
            inner: &T,
        ) -> Done {
            inner.serialize(self)
        }
    };
}

struct Row<'a, V> {
    visitor: &'a mut V,
    text: &'a mut String,
    /// The slot of the map key that came last.
    slot: Option<usize>,
}

const NOT_A_ROW: &str = "a row must be a struct or a map from column names to values";

impl<V: Visitor> Serializer for Row<'_, V> {
    type SerializeMap = Self;
    type SerializeStruct = Self;
    common_methods!(NOT_A_ROW);

    refuse! { NOT_A_ROW;
        serialize_bool(bool) -> (); serialize_char(char) -> (); serialize_str(&str) -> ();
        serialize_i8(i8) -> (); serialize_i16(i16) -> (); serialize_i32(i32) -> ();
        serialize_i64(i64) -> (); serialize_u8(u8) -> (); serialize_u16(u16) -> ();
        serialize_u32(u32) -> (); serialize_u64(u64) -> (); serialize_f32(f32) -> ();
        serialize_f64(f64) -> (); serialize_none() -> (); serialize_unit() -> ();
        serialize_unit_struct(&'static str) -> ();
        serialize_unit_variant(&'static str, u32, &'static str) -> ();
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Failure> {
        Ok(self)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Failure> {
        Ok(self)
    }
}

impl<V: Visitor> ser::SerializeMap for Row<'_, V> {
    type Ok = ();
    type Error = Failure;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        let receive = |key: Value<'_>| {
            self.slot = match key {
                Value::Text(name) => self.visitor.slot(name),
                other => self.visitor.slot(&other.to_string()),
            };
            Ok(())
        };
        key.serialize(Cell { receive, text: self.text })
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        let Some(slot) = self.slot else { return Ok(()) };
        let receive = |value: Value<'_>| self.visitor.cell(slot, value);
        let done = value.serialize(Cell { receive, text: self.text });
        done.map_err(|failure| Failure(failure.0.in_column(self.visitor.name(slot))))
    }

    fn end(self) -> Done {
        Ok(())
    }
}

impl<V: Visitor> ser::SerializeStruct for Row<'_, V> {
    type Ok = ();
    type Error = Failure;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Done {
        self.slot = self.visitor.slot(name);
        ser::SerializeMap::serialize_value(self, value)
    }

    fn skip_field(&mut self, name: &'static str) -> Done {
        self.serialize_field(name, &())
    }

    fn end(self) -> Done {
        Ok(())
    }
}

struct Cell<'a, F> {
    receive: F,
    text: &'a mut String,
}

const NOT_A_CELL: &str = "a cell must be a number, a boolean, text or none, and not nested";

macro_rules! cells {
    ($($method:ident($($argument:ident: $type:ty),*) => $value:expr;)*) => {$(
        fn $method(self, $($argument: $type),*) -> Done {
            (self.receive)($value).map_err(Failure)
        }
    )*};
}

/// Integers that may not fit an `i64`, and are then text as they are in a file.
macro_rules! wide_integers {
    ($($method:ident($type:ty)),*) => {$(
        fn $method(self, value: $type) -> Done {
            match i64::try_from(value) {
                Ok(value) => self.serialize_i64(value),
                Err(_) => self.collect_str(&value),
            }
        }
    )*};
}

impl<F: FnOnce(Value<'_>) -> Result<()>> Serializer for Cell<'_, F> {
    type SerializeMap = Refused;
    type SerializeStruct = Refused;
    common_methods!(NOT_A_CELL);
    wide_integers!(serialize_u64(u64), serialize_i128(i128), serialize_u128(u128));

    refuse! { NOT_A_CELL;
        serialize_map(Option<usize>) -> Refused;
        serialize_struct(&'static str, usize) -> Refused;
    }

    cells! {
        serialize_bool(value: bool) => Value::Boolean(value);
        serialize_i8(value: i8) => Value::Integer(value.into());
        serialize_i16(value: i16) => Value::Integer(value.into());
        serialize_i32(value: i32) => Value::Integer(value.into());
        serialize_i64(value: i64) => Value::Integer(value);
        serialize_u8(value: u8) => Value::Integer(value.into());
        serialize_u16(value: u16) => Value::Integer(value.into());
        serialize_u32(value: u32) => Value::Integer(value.into());
        serialize_f32(value: f32) => f64::from(value).into();
        serialize_f64(value: f64) => value.into();
        serialize_char(value: char) => Value::Text(value.encode_utf8(&mut [0; 4]));
        serialize_str(value: &str) => Value::Text(value);
        serialize_none() => Value::Missing;
        serialize_unit() => Value::Missing;
        serialize_unit_struct(_name: &'static str) => Value::Missing;
        serialize_unit_variant(_name: &'static str, _index: u32, variant: &'static str) => Value::Text(variant);
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Done {
        self.text.clear();
        write!(self.text, "{value}").map_err(ser::Error::custom)?;
        (self.receive)(Value::Text(self.text)).map_err(Failure)
    }
}
