//! Rows that come a column at a time.

use crate::arguments::Text;
use crate::json;
use crate::json_cell::GivenCell;
use crate::status::{Failure, Outcome};
use pml::{Error, ErrorKind, Tensor};
use serde::{Serialize, Serializer, ser::SerializeMap};
use std::collections::BTreeMap;

pub(crate) struct Columns<'a> {
    rows: usize,
    names: Vec<String>,
    /// One column after another.
    numbers: &'a [f64],
    others: BTreeMap<String, Vec<GivenCell<'a>>>,
}

impl<'a> Columns<'a> {
    pub(crate) fn new(names: &Text, numbers: &'a Tensor, others: &'a Text) -> Outcome<Self> {
        let names: Vec<String> = json::list(names.get("names")?, "names")?;
        let others: BTreeMap<String, Vec<GivenCell<'_>>> =
            serde_json::from_str(json::object(others, "others")?).map_err(|cause| {
                Error::new(
                    ErrorKind::Parse,
                    format!("others must be a JSON object of arrays: {cause}"),
                )
            })?;
        let (&[width, rows], Some(numbers)) = (numbers.shape(), numbers.as_slice()) else {
            return Err(Failure::argument("numbers must be row-major doubles of shape (D, N)"));
        };
        if width != names.len() || others.values().any(|cells| cells.len() != rows) {
            return Err(Failure::argument(format!(
                "expected {width} names, and {rows} cells in each column"
            )));
        }
        Ok(Self { rows, names, numbers, others })
    }

    pub(crate) fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.rows).map(|index| Row { columns: self, index })
    }
}

pub(crate) struct Row<'a> {
    columns: &'a Columns<'a>,
    index: usize,
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Columns { rows, names, numbers, others } = self.columns;
        let mut cells = serializer.serialize_map(None)?;
        for (name, column) in names.iter().zip(numbers.chunks_exact(*rows)) {
            cells.serialize_entry(name, &column[self.index])?;
        }
        for (name, column) in others {
            cells.serialize_entry(name, &column[self.index])?;
        }
        cells.end()
    }
}
