//! How a column's cells were written, which their values no longer show.

use super::{Column, arrow_error};
use crate::{ColumnType, DateOrder, Result, Value};
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, Int32Array, UInt64Array};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Formatting {
    /// The order in which the file spelled the dates, which a model remembers.
    pub(crate) date_order: Option<DateOrder>,
    /// The decimal mark of the CSV file, for numbers that are left in text.
    pub(crate) decimal: Option<u8>,
    /// Whether the user chose the type.
    pub(crate) is_type_stated: bool,
    /// Whether it had no name, and stood before every column that had one.
    pub(crate) may_be_index: bool,
    /// Whether it had no name, and so is none if it has no values either.
    pub(crate) may_be_spare: bool,
    /// The cells as written, where that says more than their values: `45%`, `14:35`.
    pub(crate) text: Option<ArrayRef>,
    /// The seconds by which each timestamp was ahead of UTC, and null where it did not say.
    pub(crate) offsets: Option<ArrayRef>,
}

impl Formatting {
    pub(super) fn slice(&self, rows: Range<usize>) -> Self {
        let slice = |array: &ArrayRef| array.slice(rows.start, rows.len());
        Self {
            text: self.text.as_ref().map(slice),
            offsets: self.offsets.as_ref().map(slice),
            ..*self
        }
    }

    pub(super) fn take(&self, rows: &UInt64Array) -> Result<Self> {
        let take = |array: &Option<ArrayRef>| {
            let taken = array.as_ref().map(|array| arrow_select::take::take(array, rows, None));
            taken.transpose().map_err(arrow_error)
        };
        Ok(Self { text: take(&self.text)?, offsets: take(&self.offsets)?, ..*self })
    }
}

/// `None` if no row has an offset.
pub(crate) fn offset_array(offsets: impl Iterator<Item = Option<i32>>) -> Option<ArrayRef> {
    let array: Int32Array = offsets.collect();
    (array.null_count() < array.len()).then(|| Arc::new(array) as ArrayRef)
}

impl Column {
    pub(crate) fn with_formatting(self, formatting: Formatting) -> Self {
        Self { formatting, ..self }
    }

    /// The text of the cells if it was kept, and otherwise the column itself.
    pub(crate) fn as_written(&self) -> Self {
        let Some(text) = &self.formatting.text else { return self.clone() };
        let formatting = Formatting { text: None, offsets: None, ..self.formatting };
        Self::over_array(&self.name, ColumnType::Text, text.clone()).with_formatting(formatting)
    }

    /// The cell in `row` as it was written, for a message.
    pub(crate) fn spelling(&self, row: usize) -> String {
        let written = self.as_written();
        match (written.reader()(row), self.offset(row)) {
            (Value::Timestamp(utc), Some(seconds)) => {
                let local = Value::Timestamp(utc.saturating_add(i64::from(seconds) * 1_000_000));
                let sign = if seconds < 0 { '-' } else { '+' };
                format!("{local}{sign}{:02}:{:02}", seconds.abs() / 3600, seconds.abs() / 60 % 60)
            }
            (value, _) => value.to_string(),
        }
    }

    /// As text if it has timestamps with offsets, which their values alone do not show.
    pub(crate) fn with_offsets_spelled(&self) -> Self {
        if self.formatting.offsets.is_none() {
            return self.clone();
        }
        let cells = self.values().enumerate();
        Self::texts(
            &self.name,
            cells.map(|(row, cell)| (!cell.is_missing()).then(|| self.spelling(row))),
        )
    }

    /// The zone to write its timestamps in, if they are moments and not the readings of a clock.
    #[cfg(any(feature = "feather", feature = "parquet"))]
    pub(crate) fn zone_name(&self) -> Option<Arc<str>> {
        match self.to_array().data_type() {
            arrow_schema::DataType::Timestamp(_, Some(zone)) => Some(zone.clone()),
            _ => self.formatting.offsets.as_ref().map(|_| "UTC".into()),
        }
    }

    /// The seconds by which the timestamp in `row` was ahead of UTC, if it said.
    pub(crate) fn offset(&self, row: usize) -> Option<i32> {
        let offsets = self.formatting.offsets.as_ref()?.as_primitive::<Int32Type>();
        offsets.is_valid(row).then(|| offsets.value(row))
    }

    /// The offsets that a column of text gives its timestamps.
    pub(super) fn offsets_in_text(&self) -> Option<ArrayRef> {
        let offset = |value: Value<'_>| crate::parse::date::offset_of(value.text()?.trim());
        offset_array(self.values().map(offset))
    }
}
