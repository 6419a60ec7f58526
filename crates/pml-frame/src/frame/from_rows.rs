//! A frame from Rust structs and maps.

use super::DataFrame;
use crate::serde_row::{Visitor, visit};
use crate::vocabulary::Vocabulary;
use crate::{Column, ColumnType, Error, ErrorKind, Result, Value};
use serde::Serialize;

#[derive(Clone, Copy)]
enum Stored {
    Plain(Value<'static>),
    Text(u32),
}

/// Columns that grow a row at a time.
#[derive(Default)]
struct Collector {
    names: Vocabulary,
    texts: Vocabulary,
    columns: Vec<Vec<Stored>>,
    row: usize,
}

impl Visitor for Collector {
    fn slot(&mut self, name: &str) -> Option<usize> {
        Some(self.names.add(name) as usize)
    }

    fn name(&self, slot: usize) -> &str {
        self.names.get(slot)
    }

    fn cell(&mut self, slot: usize, value: Value<'_>) -> Result<()> {
        super::check_width(self.names.len())?;
        self.columns.resize(self.names.len(), Vec::new());
        let column = &mut self.columns[slot];
        if column.len() > self.row {
            return Err(Error::new(ErrorKind::Data, "the row has this column twice"));
        }
        column.resize(self.row, Stored::Plain(Value::Missing));
        column.push(match value {
            Value::Text(text) => Stored::Text(self.texts.add(text)),
            Value::Integer(value) => Stored::Plain(Value::Integer(value)),
            Value::Boolean(value) => Stored::Plain(Value::Boolean(value)),
            other => Stored::Plain(other.number().into()),
        });
        Ok(())
    }
}

impl DataFrame {
    /// A frame from structs or maps. Columns come in the order that they first appear, and a key
    /// that a row lacks is a missing value. Strings stay text, and a column that mixes kinds
    /// becomes text.
    ///
    /// # Errors
    /// If a row is no struct or map, or a cell is nested.
    pub fn from_rows(rows: impl IntoIterator<Item: Serialize>) -> Result<Self> {
        let mut all = Collector::default();
        let mut text = String::new();
        for row in rows {
            visit(&row, &mut all, &mut text).map_err(|error| error.at_row(all.row as u64 + 1))?;
            all.row += 1;
        }
        let column = |(name, cells): (&str, &Vec<Stored>)| {
            let values = (0..all.row).map(|row| match cells.get(row) {
                Some(&Stored::Plain(value)) => value,
                Some(&Stored::Text(code)) => Value::Text(all.texts.get(code as usize)),
                None => Value::Missing,
            });
            let of = values.clone().filter_map(Value::column_type).reduce(|a, b| match (a, b) {
                _ if a == b => a,
                _ if a.is_number() && b.is_number() => ColumnType::Float,
                _ => ColumnType::Text,
            });
            Column::from_values(name, of.unwrap_or(ColumnType::Float), values)
        };
        Self::with_rows(
            all.row,
            all.names.iter().zip(&all.columns).map(column).collect::<Result<_>>()?,
        )
    }
}
