//! Rows of named cells, from JSON or built a cell at a time.

use crate::arguments::Text;
use crate::json_cell::GivenCell;
use crate::status::{Outcome, PmlStatus, call, free, non_null, return_handle};
use pml::frame::internal::check_no_missing_keys;
use pml::{Error, ErrorKind};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// A JSON object that keeps the order of its keys, and any that repeat.
pub(crate) struct JsonRow<'a>(Vec<(Key<'a>, GivenCell<'a>)>);

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

pub(crate) fn parse_rows(rows: &Text) -> Outcome<Vec<JsonRow<'_>>> {
    Ok(serde_json::from_str(rows.get("rows")?).map_err(|cause| {
        Error::new(ErrorKind::Parse, format!("rows must be a JSON array of objects: {cause}"))
    })?)
}

impl<'a> JsonRow<'a> {
    /// Its cells of the columns `names`. One that it lacks is an error, or else a missing value.
    pub(crate) fn select(
        self,
        names: &'a [String],
        missing_keys_as_gaps: bool,
    ) -> pml::Result<Self> {
        let mut given: BTreeMap<_, _> =
            self.0.into_iter().map(|(key, cell)| (key.0, cell)).collect();
        let mut cells = Vec::new();
        let mut lacking = Vec::new();
        for name in names {
            let cell = given.remove(name.as_str());
            if cell.is_none() && !missing_keys_as_gaps {
                lacking.push(name.as_str());
            }
            cells.push((Key(name.into()), cell.unwrap_or_default()));
        }
        check_no_missing_keys(&lacking).map(|()| Self(cells))
    }
}

impl<'de> Deserialize<'de> for JsonRow<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for JsonRow<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object of cells by column name")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut cells: A) -> Result<Self, A::Error> {
        while let Some(cell) = cells.next_entry()? {
            self.0.push(cell);
        }
        Ok(self)
    }
}

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, cell)| (&name.0, cell)))
    }
}

/// A cell on its way to JSON, which has no infinite numbers: they become the text that reads as them.
pub(crate) struct JsonCell<'a>(pub(crate) pml::Value<'a>);

impl Serialize for JsonCell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            pml::Value::Float(number) if number.is_infinite() => serializer.collect_str(&number),
            cell => cell.serialize(serializer),
        }
    }
}

/// One row to score, built a cell at a time. Setting a column again replaces its cell.
#[derive(Default, Serialize)]
pub struct PmlRow(BTreeMap<String, Cell>);

#[derive(Serialize)]
#[serde(untagged)]
enum Cell {
    Number(f64),
    Integer(i64),
    Text(Option<String>),
}

fn set(row: Option<&mut PmlRow>, column: &Text, cell: Cell) -> Outcome {
    non_null(row, "row")?.0.insert(column.get("column")?.into(), cell);
    Ok(())
}

/// A row with no cells.
#[unsafe(no_mangle)]
pub extern "C" fn pml_row_new(out: Option<&mut *mut PmlRow>) -> PmlStatus {
    return_handle(out, || Ok(PmlRow::default()))
}

/// Sets a cell to a number. NaN is a missing value.
#[unsafe(no_mangle)]
pub extern "C" fn pml_row_set_number(
    row: Option<&mut PmlRow>,
    column: Text,
    value: f64,
) -> PmlStatus {
    call(|| set(row, &column, Cell::Number(value)))
}

/// Sets a cell to a whole number, or to 0 or 1 for a boolean.
#[unsafe(no_mangle)]
pub extern "C" fn pml_row_set_integer(
    row: Option<&mut PmlRow>,
    column: Text,
    value: i64,
) -> PmlStatus {
    call(|| set(row, &column, Cell::Integer(value)))
}

/// Sets a cell to text, which may spell a number or an ISO date. NULL is a missing value.
#[unsafe(no_mangle)]
pub extern "C" fn pml_row_set_text(
    row: Option<&mut PmlRow>,
    column: Text,
    value: Text,
) -> PmlStatus {
    call(|| set(row, &column, Cell::Text(value.optional("value")?.map(String::from))))
}

/// Frees a row.
#[unsafe(no_mangle)]
pub extern "C" fn pml_row_free(row: Option<Box<PmlRow>>) -> PmlStatus {
    free(row)
}
