//! Reshaping tables.

use super::{PmlDataset, dataset_of};
use crate::arguments::{Text, array, needed};
use crate::json::{self, Named, refused};
use crate::status::{Outcome, PmlStatus, call, cleared, give, handle};
use pml::frame::{Column, ColumnType, DataFrame, SortKey, SplitBy};
use pml::{Dataset, Value};
use serde::Deserialize;
use std::cmp::Ordering;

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
    Sort { column: String, descending: Option<bool> },
    Slice { start: Option<usize>, end: Option<usize> },
    Take { rows: Vec<usize> },
    Shuffle { seed: Option<u64> },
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
    fn apply(self, data: &Dataset) -> pml::Result<Dataset> {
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
            Self::Sort { column, descending: Some(true) } => {
                frame.sort(&[SortKey::descending(column)])?
            }
            Self::Sort { column, .. } => frame.sort(&[SortKey::ascending(column)])?,
            Self::Slice { start, end } => {
                return Ok(data.slice(start.unwrap_or(0)..end.unwrap_or(usize::MAX)));
            }
            Self::Take { rows } => return data.take(&rows),
            Self::Shuffle { seed } => return data.shuffled(seed.unwrap_or(0)),
        }))
    }
}

fn cell(value: &serde_json::Value) -> pml::Result<Value<'_>> {
    let number = || value.as_i64().map(Value::from).or(value.as_f64().map(Value::from));
    let cell = value.as_str().map(Value::from).or(value.as_bool().map(Value::from)).or_else(number);
    cell.ok_or_else(|| pml::Error::setting("value", value, "a number, a boolean or text"))
}

fn filter(
    frame: &DataFrame,
    name: &str,
    is: Comparison,
    value: Value<'_>,
) -> pml::Result<DataFrame> {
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
        return Err(refused("value", "a gap compares with nothing; use drop_nulls").in_column(name));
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

/// A new table: `dataset` after a JSON array of steps, such as
/// `[{"kind": "select", "columns": ["a", "b"]}, "drop_nulls"]`. docs/c.md lists them.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_apply(
    dataset: Option<&PmlDataset>,
    steps: Text,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    give(out, || {
        let steps: Vec<Named<Step>> =
            serde_json::from_str(steps.get("steps")?).map_err(|cause| refused("steps", cause))?;
        let mut data = dataset_of(dataset)?.clone();
        for Named(step) in steps {
            data = step.apply(&data).map_err(|error| data.locate(error))?;
        }
        Ok(PmlDataset(data))
    })
}

/// The rows of `count` tables, whose columns are matched by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_dataset_stack(
    datasets: *const Option<&PmlDataset>,
    count: usize,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    give(out, || {
        // SAFETY: C vouches for `count` handles.
        let handles = unsafe { array(datasets, count, "datasets") }?;
        let frames = handles.iter().map(|&handle| Ok(dataset_of(handle)?.frame().clone()));
        let all = DataFrame::stack(&frames.collect::<Outcome<Vec<_>>>()?)?;
        Ok(PmlDataset(match handles.first() {
            Some(&first) => dataset_of(first)?.with_frame(all),
            None => all.into(),
        }))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SplitOptions {
    by: Option<SplitBy>,
    seed: Option<u64>,
}

/// Holds out about `valid_fraction` of the rows. Options: `seed`, and `by`, which is "random",
/// `{"stratified": COLUMN}`, `{"group": COLUMN}` or `{"time": COLUMN}`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_dataset_split(
    dataset: Option<&PmlDataset>,
    valid_fraction: f64,
    options: Text,
    train: Option<&mut *mut PmlDataset>,
    valid: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    let train = cleared(train);
    let valid = cleared(valid);
    call(|| {
        let train = needed(train, "train")?;
        let valid = needed(valid, "valid")?;
        let data = dataset_of(dataset)?;
        let SplitOptions { by, seed } = json::settings(&options, "options")?;
        let split =
            data.split(&by.unwrap_or(SplitBy::Random), valid_fraction, seed.unwrap_or(0))?;
        let parts = (data.take(split.train())?, data.take(split.valid())?);
        (*train, *valid) = (handle(PmlDataset(parts.0)), handle(PmlDataset(parts.1)));
        Ok(())
    })
}
