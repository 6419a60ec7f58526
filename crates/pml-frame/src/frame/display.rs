//! A frame as aligned text.

use super::DataFrame;
use crate::{Column, ColumnType, Value};
use std::fmt;

const SHOWN_ROWS: usize = 20;
const SHOWN_COLUMNS: usize = 12;
const CELL_WIDTH: usize = 24;

/// The positions to show out of `count`: the first and last few, with `None` for those between.
fn shown(count: usize, most: usize) -> Vec<Option<usize>> {
    if count <= most {
        return (0..count).map(Some).collect();
    }
    (0..most / 2).map(Some).chain([None]).chain((count - most / 2..count).map(Some)).collect()
}

/// Control characters are replaced, so that a cell cannot break the layout or steer a terminal.
fn fit(text: &str) -> String {
    let printable = text.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
    match text.chars().nth(CELL_WIDTH) {
        Some(_) => printable.take(CELL_WIDTH - 1).chain(['…']).collect(),
        None => printable.collect(),
    }
}

fn cell(column: &Column, row: Option<usize>) -> String {
    match row.and_then(|row| column.get(row)) {
        None => "…".into(),
        Some(_) if column.column_type() == ColumnType::Unsupported => "?".into(),
        Some(Value::Missing) => "null".into(),
        Some(Value::Float(value)) => {
            Value::Float(format!("{value:.6e}").parse().unwrap_or(value)).to_string()
        }
        Some(value) => fit(&value.to_string()),
    }
}

/// Shows at most 20 rows and 12 columns, and floats to seven digits.
impl fmt::Display for DataFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = shown(self.rows, SHOWN_ROWS);
        let mut lines = vec![String::new(); rows.len() + 2];
        for column in shown(self.columns.len(), SHOWN_COLUMNS) {
            let column = column.map(|at| &self.columns[at]);
            let cells = column.map_or(vec!["…".into(); lines.len()], |column| {
                let heads = [fit(column.name()), column.column_type().to_string()];
                heads.into_iter().chain(rows.iter().map(|&row| cell(column, row))).collect()
            });
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(cells) {
                *line += &match column.is_some_and(|column| column.column_type().is_number()) {
                    true => format!("{cell:>width$}  "),
                    false => format!("{cell:<width$}  "),
                };
            }
        }
        lines.iter().try_for_each(|line| writeln!(f, "{}", line.trim_end()))?;
        write!(f, "[{} rows x {} columns]", self.rows, self.columns.len())
    }
}
