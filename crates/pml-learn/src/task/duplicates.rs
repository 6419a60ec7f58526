//! Telling the copies of a row, which oversampling and joins leave, from rows that are equal by
//! chance.
//!
//! A model that is scored on copies of its training rows is rewarded for memorising them, so copies
//! stay together. Rows that are equal by chance do not: new rows will equal training rows too.

use super::data::LabeledData;
use super::spec::TaskSpec;
use pml_frame::SplitBy;
use pml_frame::internal::{EqualRows, copies, with_copies};
use pml_model::Result;
use std::collections::BTreeSet;

/// With fewer distinct rows, too few would be left to hold out.
const MIN_DISTINCT_ROWS: usize = 20;
/// Copies have the same target in at least this share of the repeats.
const MIN_TARGET_AGREEMENT: f64 = 0.9;
/// Numbers, dates or free text with more distinct values than this rarely repeat by chance.
const MANY_VALUES: usize = 100;
/// From this many rows for each distinct one, the table is likely to hold most that can occur.
const SATURATION_RATIO: usize = 10;
/// Copies make over this many times the pairs of equal rows that chance would.
const MIN_EXCESS_PAIRS: f64 = 2.0;
/// A row that makes up over this share of the table is simply common, and no hold-out has room for
/// all of it.
const MAX_COPY_SHARE: f64 = 0.1;

/// `table` with the copies of its rows marked, if it has any.
pub(super) fn mark_duplicates(spec: &TaskSpec, mut table: LabeledData) -> Result<LabeledData> {
    let equal = EqualRows::find(&table.data, &spec.columns, &table.target, &spec.options)?;
    if let Some(copies) = equal.and_then(|equal| copies_among(equal, table.target.values())) {
        table.data = with_copies(table.data, copies);
    }
    Ok(table)
}

/// The summary's line on the copies in `table`.
pub(crate) fn duplicates_note(spec: &TaskSpec, table: &LabeledData) -> Option<String> {
    let copies = copies(&table.data)?;
    let rows = copies.len();
    let repeats = rows - copies.iter().collect::<BTreeSet<_>>().len();
    let handling = match spec.split_by() {
        SplitBy::Time(_) => "the time alone decides which are held out",
        SplitBy::Group(_) => "the groups alone decide which are held out",
        _ => "no hold-out or fold parts a row from its copies",
    };
    let verb = if repeats == 1 { "repeats" } else { "repeat" };
    Some(format!("{repeats} of {rows} rows {verb} the features of an earlier row; {handling}"))
}

/// For each row the first of its copies, or `None` if the rows seem equal by chance.
fn copies_among(equal: EqualRows, targets: &[f64]) -> Option<Vec<u32>> {
    let EqualRows { mut first_rows, chance, most_values } = equal;
    let mut sizes = vec![0_usize; first_rows.len()];
    for &first in &first_rows {
        sizes[first as usize] += 1;
    }
    let max_copies = SATURATION_RATIO.max((MAX_COPY_SHARE * first_rows.len() as f64) as usize);

    let mut distinct = 0;
    let mut repeats = 0;
    let mut agreeing = 0;
    let mut pairs = 0;
    for (row, first) in first_rows.iter_mut().enumerate() {
        let size = sizes[*first as usize];
        if size > max_copies {
            *first = row as u32;
        } else if *first as usize == row {
            distinct += 1;
            pairs += size * (size - 1) / 2;
        } else {
            repeats += 1;
            agreeing += usize::from(targets[row] == targets[*first as usize]);
        }
    }
    if distinct < MIN_DISTINCT_ROWS || repeats == 0 {
        return None;
    }

    let rows = (distinct + repeats) as f64;
    let targets_agree = agreeing as f64 >= MIN_TARGET_AGREEMENT * repeats as f64;
    let has_varied_column = most_values > MANY_VALUES;
    let beats_chance = distinct + repeats < SATURATION_RATIO * distinct
        && pairs as f64 > MIN_EXCESS_PAIRS * chance * rows * (rows - 1.0) / 2.0;
    let signs = [targets_agree, has_varied_column, beats_chance];
    (signs.into_iter().filter(|&sign| sign).count() >= 2).then_some(first_rows)
}
