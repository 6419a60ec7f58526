//! Dividing rows by the values of a column.

use pml_frame::{Column, Value};
use std::collections::BTreeMap;

const MAX_SEGMENTS: usize = 100;
/// Numbers and dates of more values than that are cut into this many ranges.
const RANGES: usize = 5;

/// Each segment's name and rows, in the order of their values, and those without a value last.
pub(super) fn segments(column: &Column) -> Vec<(String, Vec<usize>)> {
    let cells: Vec<Value<'_>> = column.values().collect();
    let (missing, known): (Vec<usize>, _) =
        (0..cells.len()).partition(|&row| cells[row].is_missing());
    let kind = column.column_type();
    let mut found = match kind.is_number() || kind.is_time() {
        true => by_number(&cells, known),
        false => by_level(&cells, known),
    };
    if !missing.is_empty() {
        found.push(("(missing)".into(), missing));
    }
    found
}

fn by_number(cells: &[Value<'_>], mut rows: Vec<usize>) -> Vec<(String, Vec<usize>)> {
    let number = |row: usize| cells[row].number().unwrap_or(f64::NAN);
    rows.sort_by(|&a, &b| number(a).total_cmp(&number(b)));
    let runs = || rows.chunk_by(|&a, &b| cells[a] == cells[b]);
    if runs().count() <= MAX_SEGMENTS {
        return runs().map(|run| (cells[run[0]].to_string(), run.into())).collect();
    }
    let mut ranges = vec![Vec::new(); RANGES];
    let mut before = 0;
    for run in runs() {
        ranges[before * RANGES / rows.len()].extend_from_slice(run);
        before += run.len();
    }
    let named = |range: Vec<usize>| {
        Some((format!("{} to {}", cells[*range.first()?], cells[*range.last()?]), range))
    };
    ranges.into_iter().filter_map(named).collect()
}

fn by_level(cells: &[Value<'_>], rows: Vec<usize>) -> Vec<(String, Vec<usize>)> {
    let mut levels: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for row in rows {
        levels.entry(cells[row].to_string().trim().into()).or_default().push(row);
    }
    let mut levels: Vec<_> = levels.into_iter().collect();
    if levels.len() > MAX_SEGMENTS {
        levels.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.len()));
        let others = levels.split_off(MAX_SEGMENTS);
        levels.sort();
        let name = format!("({} others)", others.len());
        levels.push((name, others.into_iter().flat_map(|(_, rows)| rows).collect()));
    }
    levels
}
