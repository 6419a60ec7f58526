//! A column's levels, in the one spelling that scoring looks them up by.

use crate::column::Distinct;
use crate::parse::NullRule;
use crate::parse::convert::Converter;
use crate::vocabulary::Vocabulary;
use crate::{Column, ColumnType, Error, ErrorKind, Result, Value};

/// A column as its distinct levels and a code for each row.
#[derive(Clone, Debug)]
pub struct Categories {
    levels: Vocabulary,
    codes: Vec<u32>,
}

impl Categories {
    /// With the levels in the order of their first rows.
    pub(crate) fn unsorted(column: &Column, converter: Converter<'_>) -> Result<Self> {
        Self::in_order(column, converter, column.distinct(), |_| {})
    }

    /// With text in the order of its code points, and anything else by value.
    pub(crate) fn sorted(column: &Column, converter: Converter<'_>) -> Result<Self> {
        let read = column.reader();
        let found = Self::in_order(column, converter, column.distinct(), |rows| {
            match column.column_type() {
                ColumnType::Text => {}
                ColumnType::Integer | ColumnType::Timestamp => {
                    rows.sort_by_cached_key(|&(_, row)| {
                        let (Value::Integer(value) | Value::Timestamp(value)) = read(row) else {
                            return 0;
                        };
                        value
                    })
                }
                _ => {
                    let number = |row| read(row).number().unwrap_or(f64::NAN);
                    rows.sort_by(|a, b| number(a.1).total_cmp(&number(b.1)));
                }
            }
        })?;
        Ok(if column.column_type() == ColumnType::Text { found.alphabetical() } else { found })
    }

    /// `arrange` orders pairs of a distinct cell's code and its first row.
    fn in_order(
        column: &Column,
        converter: Converter<'_>,
        Distinct { first_rows, mut codes }: Distinct,
        arrange: impl FnOnce(&mut [(usize, usize)]),
    ) -> Result<Self> {
        column.check_usable()?;
        let mut order: Vec<(usize, usize)> = first_rows.into_iter().enumerate().collect();
        arrange(&mut order);
        let read = column.reader();
        let mut key = String::new();
        let mut levels = Vocabulary::default();
        let mut renumbered = vec![u32::MAX; order.len()];
        for (code, row) in order {
            let key =
                converter.key(read(row), &mut key).map_err(|error| column.locate(error, row))?;
            renumbered[code] = key.map_or(u32::MAX, |key| levels.add(key));
        }
        let missing = levels.len() as u32;
        codes.iter_mut().for_each(|code| *code = renumbered[*code as usize].min(missing));
        Ok(Self { levels, codes })
    }

    fn alphabetical(mut self) -> Self {
        let mut order: Vec<(&str, usize)> = self.levels.iter().zip(0..).collect();
        order.sort_unstable();
        let mut renumbered = vec![self.levels.len() as u32; self.levels.len() + 1];
        order.iter().zip(0..).for_each(|(&(_, old), new)| renumbered[old] = new);
        self.codes.iter_mut().for_each(|code| *code = renumbered[*code as usize]);
        Self { levels: order.into_iter().map(|(level, _)| level).collect(), codes: self.codes }
    }

    /// The cells of a column that lists levels, in its order.
    pub(crate) fn listed(column: &Column) -> Result<Vocabulary> {
        let found = Self::unsorted(column, column.converter(&NullRule::none()))?;
        match (0..column.len()).find(|&row| found.codes[row] as usize != row || row == found.len())
        {
            Some(row) => {
                let error =
                    Error::new(ErrorKind::Data, "this level is empty, or repeats an earlier one");
                Err(column.locate(error, row))
            }
            None => Ok(found.levels),
        }
    }

    /// The number of levels, not counting missing.
    pub fn len(&self) -> usize {
        self.levels.len()
    }

    /// Whether every cell is missing.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The levels, sorted: numbers and dates by value, text by code point.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.levels.iter()
    }

    /// For each row the position of its level, or [`len`](Self::len) for a missing value.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The number of rows of each level, and last that of the missing values.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.len() + 1];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        counts
    }

    pub(crate) fn level(&self, code: usize) -> &str {
        self.levels.get(code)
    }

    pub(crate) fn cell(&self, code: usize) -> Value<'_> {
        if code < self.len() { Value::Text(self.level(code)) } else { Value::Missing }
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.levels
    }

    pub(crate) fn into_codes(self) -> Vec<u32> {
        self.codes
    }
}
