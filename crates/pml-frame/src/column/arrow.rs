//! Arrow's many layouts behind the few column types.

use super::{CellReader, Cells, Column, build, offset_array};
use crate::limits::MAX_ROWS;
use crate::{ColumnType, Error, ErrorKind, Result, Value, time_zone};
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayAccessor, ArrayRef, Float32Array, Float64Array, Int64Array,
    downcast_dictionary_array,
};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, TimeUnit};
use std::sync::Arc;

fn column_type(data_type: &DataType) -> ColumnType {
    match data_type {
        _ if data_type.is_integer() => ColumnType::Integer,
        _ if data_type.is_numeric() => ColumnType::Float,
        DataType::Null => ColumnType::Float,
        DataType::Time32(_) | DataType::Time64(_) | DataType::Duration(_) => ColumnType::Float,
        DataType::Boolean => ColumnType::Boolean,
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => ColumnType::Text,
        DataType::Date32 | DataType::Date64 => ColumnType::Date,
        DataType::Timestamp(..) => ColumnType::Timestamp,
        DataType::Dictionary(_, values) => column_type(values),
        _ => ColumnType::Unsupported,
    }
}

fn is_binary(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Binary | DataType::LargeBinary | DataType::BinaryView)
}

/// Bytes as text, and as missing if they are not UTF-8.
fn utf8(bytes: &[u8]) -> Value<'_> {
    str::from_utf8(bytes).ok().into()
}

/// The seconds in a count of `unit`. Whole seconds stay exact, whatever the unit.
fn seconds(count: i64, unit: TimeUnit) -> Value<'static> {
    let per_second = per_second(unit);
    Value::Float((count / per_second) as f64 + (count % per_second) as f64 / per_second as f64)
}

fn per_second(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}

/// The counts in an array of durations, in its own unit.
fn duration_counts(array: &dyn Array) -> Option<Int64Array> {
    let DataType::Duration(unit) = array.data_type() else { return None };
    Some(match unit {
        TimeUnit::Second => array.as_primitive::<DurationSecondType>().reinterpret_cast(),
        TimeUnit::Millisecond => array.as_primitive::<DurationMillisecondType>().reinterpret_cast(),
        TimeUnit::Microsecond => array.as_primitive::<DurationMicrosecondType>().reinterpret_cast(),
        TimeUnit::Nanosecond => array.as_primitive::<DurationNanosecondType>().reinterpret_cast(),
    })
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
        DataType::Binary => cells(array.as_binary::<i32>(), utf8),
        DataType::LargeBinary => cells(array.as_binary::<i64>(), utf8),
        DataType::BinaryView => cells(array.as_binary_view(), utf8),
        DataType::Time32(unit @ TimeUnit::Second) => {
            read!(Time32SecondType, move |v| seconds(v.into(), unit))
        }
        DataType::Time32(unit) => read!(Time32MillisecondType, move |v| seconds(v.into(), unit)),
        DataType::Time64(unit @ TimeUnit::Microsecond) => {
            read!(Time64MicrosecondType, move |v| seconds(v, unit))
        }
        DataType::Time64(unit) => read!(Time64NanosecondType, move |v| seconds(v, unit)),
        DataType::Duration(unit) => {
            let counts = duration_counts(array).expect("it holds durations");
            Box::new(move |row| match counts.is_valid(row) {
                true => seconds(counts.value(row), unit),
                false => Value::Missing,
            })
        }
        DataType::Date32 => read!(Date32Type, Value::Date),
        DataType::Date64 => read!(Date64Type, |millis| {
            Value::Date(millis.div_euclid(86_400_000).clamp(i32::MIN.into(), i32::MAX.into()) as i32)
        }),
        DataType::Timestamp(unit, _) => {
            // Past 290,000 years a timestamp means "never", and the latest one says that as well.
            let scaled =
                move |v: i64| Value::Timestamp(v.saturating_mul(1_000_000 / per_second(unit)));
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
        let mut column = Self::over_array(name, column_type(array.data_type()), array.clone());
        let levels = array.as_any_dictionary_opt().map_or(&array, |keyed| keyed.values());
        match levels.data_type() {
            DataType::UInt64 if column.values().any(|v| matches!(v, Value::Integer(..0))) => {
                let unsigned = |value| match value {
                    Value::Integer(bits) => Some((bits as u64).to_string()),
                    _ => None,
                };
                return Ok(Self::texts(name, column.values().map(unsigned)));
            }
            DataType::Decimal128(_, 0) if array.data_type().is_numeric() => {
                let values = array.as_primitive::<Decimal128Type>();
                return Ok(
                    match values.iter().flatten().all(|value| i64::try_from(value).is_ok()) {
                        true => Self::integers(name, values.iter().map(|v| v.map(|v| v as i64))),
                        false => Self::texts(name, values.iter().map(|v| v.map(|v| v.to_string()))),
                    },
                );
            }
            DataType::Timestamp(_, Some(zone)) => {
                let zone = time_zone::by_name(zone).or_else(|_| time_zone::by_name("UTC"))?;
                let offset = |value| match value {
                    Value::Timestamp(micros) => Some(zone.offset_at(micros)),
                    _ => None,
                };
                column.formatting.offsets = offset_array(column.values().map(offset));
            }
            // Impala and Hive write their strings so, and Parquet its enums.
            bytes if is_binary(bytes) => {
                let read = reader(levels.as_ref());
                if (0..levels.len()).all(|row| levels.is_null(row) || !read(row).is_missing()) {
                    column.column_type = ColumnType::Text;
                }
            }
            _ => {}
        }
        Ok(column)
    }

    /// `arrays` of one Arrow type end to end. Their values decide the column's type together.
    pub(crate) fn from_arrays(name: &str, arrays: &[&ArrayRef]) -> Result<Self> {
        let pieces = arrays.iter().map(|&array| Self::from_array(name, array.clone()));
        let pieces: Vec<Self> = pieces.collect::<Result<_>>()?;
        match pieces.as_slice() {
            [only] => Ok(only.clone()),
            [first, rest @ ..]
                if rest.iter().all(|piece| piece.column_type == first.column_type) =>
            {
                Self::concat(&pieces.iter().collect::<Vec<_>>(), first.column_type)
            }
            _ => {
                let arrays: Vec<&dyn Array> = arrays.iter().map(|array| array.as_ref()).collect();
                let whole = arrow_select::concat::concat(&arrays).map_err(super::arrow_error);
                Self::from_array(name, whole.map_err(|error| error.in_column(name))?)
            }
        }
    }

    /// Arrow durations as counts of their own unit, not as seconds.
    pub(crate) fn duration_counts(&self) -> Option<Self> {
        let Cells::Arrow(array) = &self.cells else { return None };
        let counts = Arc::new(duration_counts(array.as_ref())?);
        Some(Self::over_array(&self.name, ColumnType::Integer, counts))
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
            Cells::Tensor(_) | Cells::Sparse(_) => build::array(self.column_type, self.values()),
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
