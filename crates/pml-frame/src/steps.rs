//! Reshaping a table by steps that are written as JSON.

use crate::{Column, ColumnType, DataFrame, Dataset, Error, Result, SortKey, Value};
use pml_model::internal::json::{Named, refused};
use serde::Deserialize;
use std::cmp::Ordering;

impl Dataset {
    /// The table after a JSON array of steps, such as
    /// `[{"kind": "filter", "column": "age", "is": "greater", "value": 17}, "drop_nulls"]`.
    /// `docs/c.md` lists them.
    ///
    /// # Errors
    /// On an unknown step, setting or column, or a value that does not fit its column.
    pub fn apply_json(&self, steps: &str) -> Result<Self> {
        let steps: Vec<Named<Step>> =
            serde_json::from_str(steps).map_err(|cause| refused("steps", cause))?;
        let mut data = self.clone();
        for Named(step) in steps {
            data = step.apply(&data).map_err(|error| data.locate(error))?;
        }
        Ok(data)
    }
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum Step {
    Select { columns: Vec<String> },
    Drop { columns: Vec<String> },
    Rename { column: String, to: String },
    Cast { column: String, to: ColumnType },
    Filter { column: String, is: Comparison, value: serde_json::Value },
    DropNulls { columns: Option<Vec<String>> },
    FillNulls { column: String, value: serde_json::Value },
    BlanksToNulls { column: String },
    Sort { column: String, descending: Option<bool> },
    Slice { start: Option<usize>, end: Option<usize> },
    Take { rows: Vec<usize> },
    Shuffle { seed: Option<u64> },
    Label { column: String },
    Weight { column: String },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Comparison {
    fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterEqual => order.is_ge(),
        }
    }
}

impl Step {
    fn apply(self, data: &Dataset) -> Result<Dataset> {
        let frame = data.frame();
        Ok(data.with_frame(match self {
            Self::Select { columns } => frame.select(&columns)?,
            Self::Drop { columns } => frame.drop(&columns)?,
            Self::Rename { column, to } => frame.rename(&column, &to)?,
            Self::Cast { column, to } => frame.cast(&column, to)?,
            Self::Filter { column, is, value } => filter(frame, &column, is, cell(&value)?)?,
            Self::DropNulls { columns: Some(columns) } => frame.drop_nulls(&columns)?,
            Self::DropNulls { columns: None } => frame.drop_nulls(&frame.names())?,
            Self::FillNulls { column, value } => frame.fill_nulls(&column, cell(&value)?)?,
            Self::BlanksToNulls { column } => blanks_to_nulls(frame, &column)?,
            Self::Sort { column, descending: Some(true) } => {
                frame.sort(&[SortKey::descending(column)])?
            }
            Self::Sort { column, .. } => frame.sort(&[SortKey::ascending(column)])?,
            Self::Slice { start, end } => {
                return Ok(data.slice(start.unwrap_or(0)..end.unwrap_or(usize::MAX)));
            }
            Self::Take { rows } => return data.take(&rows),
            Self::Shuffle { seed } => return data.shuffled(seed.unwrap_or(0)),
            Self::Label { column } => return data.clone().with_label(&column),
            Self::Weight { column } => return data.clone().with_weight_column(&column),
        }))
    }
}

fn cell(value: &serde_json::Value) -> Result<Value<'_>> {
    let number = || value.as_i64().map(Value::from).or(value.as_f64().map(Value::from));
    let cell = value.as_str().map(Value::from).or(value.as_bool().map(Value::from)).or_else(number);
    cell.ok_or_else(|| Error::setting("value", value, "a number, a boolean or text"))
}

fn blanks_to_nulls(frame: &DataFrame, name: &str) -> Result<DataFrame> {
    let column = frame.column(name)?;
    let is_blank = |cell: &Value<'_>| cell.text().is_some_and(|text| text.trim().is_empty());
    let cells = column.values().map(|cell| if is_blank(&cell) { Value::Missing } else { cell });
    frame.with_column(Column::from_values(column.name(), column.column_type(), cells)?)
}

fn filter(frame: &DataFrame, name: &str, is: Comparison, value: Value<'_>) -> Result<DataFrame> {
    let of = frame.column(name)?.column_type();
    let read_as = |of| Column::from_values(name, of, [value]);
    // Whole numbers can be compared with a fraction, and dates with a time of day.
    let bound = read_as(of).or_else(|error| match of {
        ColumnType::Integer => read_as(ColumnType::Float),
        ColumnType::Date => read_as(ColumnType::Timestamp),
        _ => Err(error),
    });
    let bound = bound.map_err(|error| refused("value", error.message()).in_column(name))?;
    let Some(bound) = bound.get(0).filter(|bound| !bound.is_missing()) else {
        return Err(refused("value", "a missing value compares with nothing; use drop_nulls")
            .in_column(name));
    };
    frame.filter_by(name, |cell| {
        let order = match (cell, bound) {
            (Value::Text(cell), Value::Text(bound)) => Some(cell.cmp(bound)),
            (Value::Integer(cell), Value::Integer(bound))
            | (Value::Timestamp(cell), Value::Timestamp(bound)) => Some(cell.cmp(&bound)),
            _ => {
                cell.number().zip(bound.number()).and_then(|(cell, bound)| cell.partial_cmp(&bound))
            }
        };
        order.is_some_and(|order| is.holds(order))
    })
}
