//! Arrow's many layouts behind the few column types.

use super::{CellReader, Cells, Column, build};
use crate::limits::MAX_ROWS;
use crate::{ColumnType, Error, ErrorKind, Result, Value};
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayAccessor, ArrayRef, Float32Array, Float64Array, downcast_dictionary_array,
};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, TimeUnit};
use std::sync::Arc;

fn column_type(data_type: &DataType) -> ColumnType {
    match data_type {
        _ if data_type.is_integer() => ColumnType::Integer,
        _ if data_type.is_numeric() => ColumnType::Float,
        DataType::Null => ColumnType::Float,
        DataType::Boolean => ColumnType::Boolean,
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => ColumnType::Text,
        DataType::Date32 | DataType::Date64 => ColumnType::Date,
        DataType::Timestamp(..) => ColumnType::Timestamp,
        DataType::Dictionary(_, values) => column_type(values),
        _ => ColumnType::Unsupported,
    }
}

fn cells<'a, A: ArrayAccessor + 'a>(
    array: A,
    value: impl Fn(A::Item) -> Value<'a> + Send + Sync + 'a,
) -> CellReader<'a> {
    Box::new(move |row| if array.is_null(row) { Value::Missing } else { value(array.value(row)) })
}

/// The nearest float to `digits` times ten to the power of `-scale`, as the same number in a CSV
/// file would give.
fn decimal(digits: impl std::fmt::Display, small: Option<i64>, scale: i8) -> Value<'static> {
    match small {
        Some(digits) if digits.unsigned_abs() < 1 << 53 && (0..=18).contains(&scale) => {
            Value::Float(digits as f64 / 10_i64.pow(scale as u32) as f64)
        }
        _ => format!("{digits}e{}", -i32::from(scale)).parse::<f64>().ok().into(),
    }
}

fn micros_per(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1_000_000,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond | TimeUnit::Nanosecond => 1,
    }
}

pub(super) fn reader(array: &dyn Array) -> CellReader<'_> {
    macro_rules! read {
        ($type:ty, $value:expr) => {
            cells(array.as_primitive::<$type>(), $value)
        };
    }
    match *array.data_type() {
        DataType::Int8 => read!(Int8Type, |v| Value::Integer(v.into())),
        DataType::Int16 => read!(Int16Type, |v| Value::Integer(v.into())),
        DataType::Int32 => read!(Int32Type, |v| Value::Integer(v.into())),
        DataType::Int64 => read!(Int64Type, Value::Integer),
        DataType::UInt8 => read!(UInt8Type, |v| Value::Integer(v.into())),
        DataType::UInt16 => read!(UInt16Type, |v| Value::Integer(v.into())),
        DataType::UInt32 => read!(UInt32Type, |v| Value::Integer(v.into())),
        // Larger values keep their bits, from which `from_array` makes text.
        DataType::UInt64 => read!(UInt64Type, |v| Value::Integer(v as i64)),
        DataType::Float16 => read!(Float16Type, |v| v.to_f64().into()),
        DataType::Float32 => read!(Float32Type, |v| f64::from(v).into()),
        DataType::Float64 => read!(Float64Type, Value::from),
        DataType::Decimal32(_, s) => read!(Decimal32Type, move |v| decimal(v, Some(v.into()), s)),
        DataType::Decimal64(_, s) => read!(Decimal64Type, move |v| decimal(v, Some(v), s)),
        DataType::Decimal128(_, s) => {
            read!(Decimal128Type, move |v| decimal(v, v.try_into().ok(), s))
        }
        DataType::Decimal256(_, s) => read!(Decimal256Type, move |v| decimal(v, None, s)),
        DataType::Boolean => cells(array.as_boolean(), Value::Boolean),
        DataType::Utf8 => cells(array.as_string::<i32>(), Value::Text),
        DataType::LargeUtf8 => cells(array.as_string::<i64>(), Value::Text),
        DataType::Utf8View => cells(array.as_string_view(), Value::Text),
        DataType::Date32 => read!(Date32Type, Value::Date),
        DataType::Date64 => read!(Date64Type, |millis| {
            Value::Date(millis.div_euclid(86_400_000).clamp(i32::MIN.into(), i32::MAX.into()) as i32)
        }),
        DataType::Timestamp(unit, _) => {
            // Past 290,000 years a timestamp means "never", and the latest one says that as well.
            let scaled = move |v: i64| Value::Timestamp(v.saturating_mul(micros_per(unit)));
            match unit {
                TimeUnit::Second => read!(TimestampSecondType, scaled),
                TimeUnit::Millisecond => read!(TimestampMillisecondType, scaled),
                TimeUnit::Microsecond => read!(TimestampMicrosecondType, scaled),
                TimeUnit::Nanosecond => {
                    read!(TimestampNanosecondType, |v| Value::Timestamp(v.div_euclid(1_000)))
                }
            }
        }
        _ => downcast_dictionary_array!(
            array => {
                let level = reader(array.values().as_ref());
                cells(array.keys(), move |key| level(key.as_usize()))
            },
            _ => Box::new(|_| Value::Missing)
        ),
    }
}

impl Column {
    /// Wraps `array` without a copy, unless it holds whole numbers that need another type to stay
    /// exact: decimals without a fraction become integers, and integers beyond `i64` become text.
    pub(crate) fn from_array(name: &str, array: ArrayRef) -> Result<Self> {
        if array.len() > MAX_ROWS {
            let message = format!("a table in memory holds at most {MAX_ROWS} rows");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let column = Self::over_array(name, column_type(array.data_type()), array.clone());
        let levels = array.as_any_dictionary_opt().map_or(&array, |keyed| keyed.values());
        match levels.data_type() {
            DataType::UInt64 if column.values().any(|v| matches!(v, Value::Integer(..0))) => {
                let unsigned = |value| match value {
                    Value::Integer(bits) => Some((bits as u64).to_string()),
                    _ => None,
                };
                Ok(Self::texts(name, column.values().map(unsigned)))
            }
            DataType::Decimal128(_, 0) if array.data_type().is_numeric() => {
                let values = array.as_primitive::<Decimal128Type>();
                Ok(match values.iter().flatten().all(|value| i64::try_from(value).is_ok()) {
                    true => Self::integers(name, values.iter().map(|v| v.map(|v| v as i64))),
                    false => Self::texts(name, values.iter().map(|v| v.map(|v| v.to_string()))),
                })
            }
            _ => Ok(column),
        }
    }

    pub(crate) fn to_array(&self) -> ArrayRef {
        match &self.cells {
            Cells::Arrow(array) => array.clone(),
            Cells::Tensor(values) if values.dtype() == pml_tensor::DType::F32 => {
                let narrow = |value: Value<'_>| value.number().map(|value| value as f32);
                Arc::new(self.values().map(narrow).collect::<Float32Array>())
            }
            Cells::Tensor(_) if self.column_type == ColumnType::Float => {
                let values = self.plain_numbers().into_owned();
                let nulls = build::validity(values.len(), |row| !values[row].is_nan());
                Arc::new(Float64Array::new(values.into(), nulls))
            }
            Cells::Tensor(_) => build::array(self.column_type, self.values()),
        }
    }

    /// The cells in the one plain Arrow type that stands for the column's type.
    pub(crate) fn to_plain_array(&self) -> ArrayRef {
        let array = self.to_array();
        let plain = match self.column_type {
            ColumnType::Unsupported => return array,
            ColumnType::Text => {
                return Arc::new(
                    self.values().map(Value::text).collect::<arrow_array::LargeStringArray>(),
                );
            }
            column_type => build::array(column_type, std::iter::empty()),
        };
        match array.data_type() == plain.data_type() {
            true => array,
            false => build::array(self.column_type, self.values()),
        }
    }
}
