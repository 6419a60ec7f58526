//! JSON Lines, and JSON arrays of objects.

use super::{check_same_names, write_error};
use crate::{Column, DataFrame, Result, Value};
use std::io::{BufWriter, Write};

#[derive(Debug)]
pub(super) struct JsonWriter<W: Write> {
    out: BufWriter<W>,
    is_array: bool,
    first: Option<DataFrame>,
    has_rows: bool,
}

fn json(cell: Value<'_>) -> serde_json::Value {
    match cell {
        Value::Missing => serde_json::Value::Null,
        Value::Integer(value) => value.into(),
        Value::Boolean(value) => value.into(),
        Value::Float(value) if value.is_finite() => value.into(),
        // JSON has no dates and no infinity.
        other => other.to_string().into(),
    }
}

impl<W: Write> JsonWriter<W> {
    pub(super) fn new(out: W, is_array: bool) -> Self {
        Self { out: BufWriter::new(out), is_array, first: None, has_rows: false }
    }

    pub(super) fn write(&mut self, frame: &DataFrame) -> Result<()> {
        check_same_names(self.first.get_or_insert_with(|| frame.head(0)), frame)?;
        let spelled = Vec::from_iter(frame.columns().iter().map(Column::with_offsets_spelled));
        let mut columns = Vec::new();
        for column in &spelled {
            column.check_usable()?;
            columns.push((json(Value::Text(column.name())).to_string(), column.reader()));
        }
        for row in 0..frame.rows() {
            let pairs = columns.iter().map(|(key, read)| format!("{key}:{}", json(read(row))));
            let (before, after) = match (self.is_array, self.has_rows) {
                (false, _) => ("", "\n"),
                (true, false) => ("[\n", ""),
                (true, true) => (",\n", ""),
            };
            write!(self.out, "{before}{{{}}}{after}", Vec::from_iter(pairs).join(","))
                .map_err(write_error)?;
            self.has_rows = true;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        let end = match (self.is_array, self.has_rows) {
            (false, _) => "",
            (true, false) => "[]\n",
            (true, true) => "\n]\n",
        };
        self.out.write_all(end.as_bytes()).and_then(|()| self.out.flush()).map_err(write_error)
    }
}
