//! Numbering the distinct cells of a column, so that work is done once a level, not once a row.

use super::{Cells, Column};
use crate::Value;
use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use foldhash::{HashMap, HashSet};

/// Levels in the order of their first rows. Missing is a level too. An Arrow dictionary that
/// repeats a value gives it several levels.
pub(crate) struct Distinct {
    pub(crate) first_rows: Vec<usize>,
    pub(crate) codes: Vec<u32>,
}

#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Missing,
    Bits(u64),
    Text(&'a str),
}

fn identity(value: Value<'_>) -> Identity<'_> {
    match value {
        Value::Missing => Identity::Missing,
        Value::Text(text) => Identity::Text(text),
        Value::Integer(value) | Value::Timestamp(value) => Identity::Bits(value as u64),
        // Adding zero turns -0 into 0.
        other => Identity::Bits(other.number().map_or(0, |value| (value + 0.0).to_bits())),
    }
}

impl Column {
    pub(crate) fn distinct(&self) -> Distinct {
        const UNSEEN: u32 = u32::MAX;
        let mut first_rows = Vec::new();
        let mut number = |code: &mut u32, row: usize| {
            if *code == UNSEEN {
                *code = first_rows.len() as u32;
                first_rows.push(row);
            }
            *code
        };
        let keyed = match &self.cells {
            Cells::Arrow(array) => array.as_dictionary_opt::<Int32Type>(),
            Cells::Tensor(_) | Cells::Sparse(_) => None,
        };
        // A short slice of a column with many levels is quicker to hash.
        let codes = match keyed.filter(|keyed| keyed.values().len() <= 16 * keyed.len()) {
            Some(keyed) => {
                let keys = keyed.keys();
                let null = keyed.values().len();
                let mut codes = vec![UNSEEN; null + 1];
                let code = |(row, &key): (usize, &i32)| {
                    number(&mut codes[if keys.is_null(row) { null } else { key as usize }], row)
                };
                keys.values().iter().enumerate().map(code).collect()
            }
            None => {
                let mut codes = HashMap::default();
                let code =
                    |(row, value)| number(codes.entry(identity(value)).or_insert(UNSEEN), row);
                self.values().enumerate().map(code).collect()
            }
        };
        Distinct { first_rows, codes }
    }

    /// The number of different values, not counting missing cells.
    pub fn distinct_count(&self) -> usize {
        let values = self.distinct().first_rows.into_iter().map(self.reader());
        values.filter(|value| !value.is_missing()).map(identity).collect::<HashSet<_>>().len()
    }
}
