//! Finding the numbers and dates in columns that came as text.

use super::conform::decimal_mark;
use crate::column::Distinct;
use crate::parse::number::{Number, formatted, unit_of};
use crate::parse::{NullRule, date, duration, is_placeholder, trim};
use crate::{Column, Value};
use std::collections::BTreeSet;

/// A column with no more distinct numbers than this, such as `1`, `2` and `3+`, is a category.
const MAX_GRADES: usize = 10;
/// The rows that are tried before a long column is read whole.
const SAMPLE_ROWS: usize = 200;

fn filled<'c>(column: &'c Column, nulls: &NullRule) -> impl Iterator<Item = &'c str> {
    let cells = column.values().filter_map(Value::text).map(trim);
    cells.filter(|cell| !nulls.matches(cell) && !is_placeholder(cell))
}

/// Rows from memory, and some Parquet files, hold their dates as text.
pub(super) fn holds_dates(column: &Column, nulls: &NullRule) -> bool {
    let mut cells = filled(column, nulls).peekable();
    cells.peek().is_some() && cells.all(|cell| date::moment(cell, None).is_some())
}

/// Whether nine cells in ten are amounts, or are durations, and nothing suggests codes.
pub(super) fn holds_numbers(column: &Column, nulls: &NullRule) -> bool {
    let may_be_number = |cell: &&str| {
        unit_of(cell).is_some() || !cell.starts_with(char::is_alphabetic) || cell.starts_with("PT")
    };
    if column.formatting.is_type_stated
        || !filled(column, nulls).take(SAMPLE_ROWS).any(|cell| may_be_number(&cell))
    {
        return false;
    }
    let Distinct { first_rows, codes } = column.distinct();
    let mut counts = vec![0_usize; first_rows.len()];
    codes.iter().for_each(|&code| counts[code as usize] += 1);
    let read = column.reader();
    let levels = first_rows
        .iter()
        .zip(counts)
        .filter_map(|(&row, count)| Some((trim(read(row).text()?), count)));
    let levels: Vec<(&str, usize)> =
        levels.filter(|(cell, _)| !nulls.matches(cell) && !is_placeholder(cell)).collect();
    let rows: usize = levels.iter().map(|(_, count)| count).sum();
    let are_most = |count: usize| count > 0 && count * 10 >= rows * 9;

    let durations = levels.iter().filter(|(cell, _)| duration::seconds(cell).is_some());
    if are_most(durations.clone().map(|(_, count)| count).sum()) {
        return !duration::are_ambiguous(durations.map(|(cell, _)| *cell));
    }

    let decimal = decimal_mark(column, levels.iter().map(|(cell, _)| *cell));
    let mut amounts = 0;
    let mut distinct = 0;
    let mut units = BTreeSet::new();
    for (cell, count) in &levels {
        let Some(found) = formatted(cell, decimal) else { continue };
        if matches!(found.number, Number::Padded(_) | Number::Oversized(_)) || found.trailing_minus
        {
            return false;
        }
        amounts += count;
        distinct += 1;
        units.extend(found.unit);
    }
    // Outside CSV, text with nothing but digits was made text on purpose.
    let is_text_on_purpose = amounts == rows
        && column.formatting.decimal.is_none()
        && units.is_empty()
        && !column.values().filter_map(Value::text).any(is_placeholder);
    are_most(amounts) && distinct > MAX_GRADES && units.len() <= 1 && !is_text_on_purpose
}
