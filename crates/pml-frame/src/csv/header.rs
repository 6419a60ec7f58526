//! The names of a file's columns.

use super::sample::{Row, is_value};
use crate::names::{self, names_an_id};
use crate::parse::trim;
use crate::value::quote_truncated;
use crate::{Note, ReadOptions, ReadReport};
use foldhash::{HashMap, HashSet};
use std::borrow::Cow;

/// A cell for each column of the `data`, from a `header` that may be one short or one long.
pub(super) fn fit_to_rows<'a>(
    header: &Row<'a>,
    data: &[Row<'_>],
    delimiter: u8,
    options: &ReadOptions,
    report: &mut ReadReport,
) -> Vec<Cow<'a, str>> {
    let mut cells = header.cells.clone();
    let all_rows = |test: &dyn Fn(&Row<'_>) -> bool| !data.is_empty() && data.iter().all(test);
    if options.row_names == Some(true) {
        cells.insert(0, "".into());
    } else if all_rows(&|row| row.has_spare_separator(header.cells.len())) {
        cells.push("".into());
    } else if all_rows(&|row| header.has_spare_separator(row.cells.len())) {
        cells.pop();
    } else if options.row_names.is_none()
        && all_rows(&|row| row.cells.len() == header.cells.len() + 1)
        && start_with_names(header, data, delimiter)
    {
        let message = "the rows start with names that the header has no cell for";
        report.guess(Note::new(message).changed_by("row_names"));
        cells.insert(0, "".into());
    }
    cells
}

/// Whether the rows start as R's `write.table` starts them: with quoted names, or with their
/// numbers. Otherwise the extra cell may be anywhere, such as after a decimal comma.
fn start_with_names(header: &Row<'_>, data: &[Row<'_>], delimiter: u8) -> bool {
    let first_cells = || data.iter().map(|row| &*row.cells[0]);
    let are_quoted = header.starts_quoted && data.iter().all(|row| row.starts_quoted);
    let are_numbers = first_cells().all(|cell| cell.parse::<u64>().is_ok());
    let count_up =
        |from| first_cells().zip(from..).all(|(cell, row)| cell.parse() == Ok::<u64, _>(row));
    // As in a matrix of counts by gene.
    let label_values = data
        .iter()
        .all(|row| !is_value(&row.cells[0]) && row.cells[1..].iter().all(|cell| is_value(cell)));
    let are_names = match delimiter {
        b',' => are_quoted && are_numbers,
        _ => {
            are_quoted
                || ((count_up(0) || count_up(1) || label_values) && !names_an_id(&header.cells[0]))
        }
    };
    are_names && data.len() > 1 && names::repeated(first_cells()).is_none()
}

/// Distinct names for the cells of a header.
pub(super) fn column_names(header: &[Cow<'_, str>], report: &mut ReadReport) -> Vec<String> {
    let given: HashSet<&str> = header.iter().map(|name| trim(name)).collect();
    let mut taken = HashMap::<String, usize>::default();
    let mut names = Vec::new();
    let mut copies = HashMap::<String, usize>::default();
    for (name, position) in header.iter().map(|name| trim(name)).zip(1..) {
        let stem = if name.is_empty() { format!("column_{position}") } else { name.into() };
        let mut unique = stem.clone();
        while taken.contains_key(&unique) || (unique != name && given.contains(unique.as_str())) {
            let copies = copies.entry(stem.clone()).or_insert(1);
            *copies += 1;
            unique = format!("{stem}_{copies}");
        }
        if let Some(first) = taken.get(name) {
            let message =
                format!("columns {first} and {position} are both named {}", quote_truncated(name));
            report.warn(Note::new(format!(
                "{message}, so the second is {}",
                quote_truncated(&unique)
            )));
        }

        taken.insert(unique.clone(), position);
        names.push(unique);
    }
    names
}
