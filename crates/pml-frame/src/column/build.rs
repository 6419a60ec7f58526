//! Making columns: from Rust values and from other types.

use super::Column;
use crate::parse::NullRule;
use crate::parse::convert::Converter;
use crate::vocabulary::Vocabulary;
use crate::{ColumnType, Result, Value};
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, DictionaryArray, Float64Array, Int32Array, Int64Array,
    LargeStringArray, StringArray, TimestampMicrosecondArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use std::sync::Arc;

/// The null mask of `len` rows, or `None` if all are valid.
pub(crate) fn validity(len: usize, is_valid: impl FnMut(usize) -> bool) -> Option<NullBuffer> {
    Some(NullBuffer::new(BooleanBuffer::collect_bool(len, is_valid))).filter(|n| n.null_count() > 0)
}

/// Text from codes into `levels`. A code past the last level is null.
pub(crate) fn dictionary(levels: &Vocabulary, mut codes: Vec<u32>) -> ArrayRef {
    let nulls = validity(codes.len(), |row| (codes[row] as usize) < levels.len());
    if nulls.is_some() {
        codes.iter_mut().filter(|code| **code as usize >= levels.len()).for_each(|code| *code = 0);
    }
    let values: ArrayRef = match i32::try_from(levels.text_bytes()) {
        Ok(_) => Arc::new(StringArray::from_iter_values(levels.iter())),
        Err(_) => Arc::new(LargeStringArray::from_iter_values(levels.iter())),
    };
    let keys = Int32Array::new(arrow_buffer::Buffer::from_vec(codes).into(), nulls);
    Arc::new(DictionaryArray::new(keys, values))
}

/// An array of `values`, each of which is missing or of the given type. Anything suits text.
pub(super) fn array<'a>(of: ColumnType, values: impl Iterator<Item = Value<'a>>) -> ArrayRef {
    macro_rules! collect {
        ($array:ty, $variant:ident) => {
            Arc::new(<$array>::from_iter(
                values
                    .map(|value| match value {
                        Value::$variant(value) => Some(value),
                        _ => None,
                    })
                    .collect::<Vec<_>>(),
            ))
        };
    }
    match of {
        ColumnType::Integer => collect!(Int64Array, Integer),
        ColumnType::Float => collect!(Float64Array, Float),
        ColumnType::Boolean => collect!(BooleanArray, Boolean),
        ColumnType::Date => collect!(Date32Array, Date),
        ColumnType::Timestamp => collect!(TimestampMicrosecondArray, Timestamp),
        ColumnType::Text | ColumnType::Unsupported => {
            let mut levels = Vocabulary::default();
            let codes = values.map(|value| match value {
                Value::Missing => u32::MAX,
                Value::Text(text) => levels.add(text),
                other => levels.add(&other.to_string()),
            });
            let codes = codes.collect();
            dictionary(&levels, codes)
        }
    }
}

impl Column {
    /// A column of floats. NaN is missing.
    pub fn floats(name: &str, values: impl Into<Vec<f64>>) -> Self {
        Self::over_array(name, ColumnType::Float, Arc::new(Float64Array::from(values.into())))
    }

    /// A column of `i64` or `Option<i64>`.
    pub fn integers(name: &str, values: impl IntoIterator<Item: Into<Option<i64>>>) -> Self {
        Self::of(name, ColumnType::Integer, values.into_iter().map(|value| value.into().into()))
    }

    /// A column of `bool` or `Option<bool>`.
    pub fn booleans(name: &str, values: impl IntoIterator<Item: Into<Option<bool>>>) -> Self {
        Self::of(name, ColumnType::Boolean, values.into_iter().map(|value| value.into().into()))
    }

    /// A column of text, with `None` for a missing value.
    pub fn texts(name: &str, values: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> Self {
        let mut levels = Vocabulary::default();
        let codes =
            values.into_iter().map(|text| text.map_or(u32::MAX, |t| levels.add(t.as_ref())));
        let codes = codes.collect();
        Self::over_array(name, ColumnType::Text, dictionary(&levels, codes))
    }

    /// A column of any type, from values that convert to it as in [`cast`](Self::cast).
    ///
    /// # Errors
    /// If a value does not fit the type.
    pub fn from_values<'a>(
        name: &str,
        column_type: ColumnType,
        values: impl IntoIterator<Item: Into<Value<'a>>>,
    ) -> Result<Self> {
        let converter = Converter { to: column_type, order: None, nulls: &NullRule::default() };
        Self::converted(name, converter, values.into_iter().map(Into::into))
    }

    pub(crate) fn converted<'a>(
        name: &str,
        converter: Converter<'_>,
        values: impl Iterator<Item = Value<'a>>,
    ) -> Result<Self> {
        converter.to.check_usable()?;
        let exact = |(value, row)| {
            let value = if let Value::Float(value) = value { value.into() } else { value };
            converter.exact(value).map_err(|error| error.in_column(name).at_row(row))
        };
        let values: Vec<_> = values.zip(1..).map(exact).collect::<Result<_>>()?;
        Ok(Self::of(name, converter.to, values.into_iter()))
    }

    /// Each of `values` must be missing or of the given type.
    pub(crate) fn of<'a>(
        name: &str,
        of: ColumnType,
        values: impl Iterator<Item = Value<'a>>,
    ) -> Self {
        Self::over_array(name, of, array(of, values))
    }

    /// The cells as another type. Text is parsed with dot decimals and ISO dates. A cell that does
    /// not fit, such as 2.5 as an integer, is an error with its row.
    ///
    /// # Errors
    /// If a cell does not fit, or either type is unsupported.
    pub fn cast(&self, to: ColumnType) -> Result<Self> {
        self.convert(Converter { to, order: None, nulls: &NullRule::default() })
    }

    pub(crate) fn convert(&self, converter: Converter<'_>) -> Result<Self> {
        if converter.to == self.column_type {
            return Ok(self.clone());
        }
        self.check_usable()?;
        if converter.to == ColumnType::Text {
            let mut text = Self::converted(&self.name, converter, self.values())?;
            text.formatting.is_type_stated = true;
            return Ok(text);
        }
        let mut formatting = self.formatting.clone();
        if self.column_type == ColumnType::Text && converter.to.is_time() {
            formatting.offsets = self.offsets_in_text();
        }
        Ok(Self::converted(&self.name, converter, self.values())?.with_formatting(formatting))
    }
}
