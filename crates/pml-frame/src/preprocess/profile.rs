//! What a column was like in training, to tell later cells that are not.

use crate::parse::date::offset_of;
use crate::parse::number::unit_of;
use crate::parse::trim;
use crate::{Column, ColumnType, Value};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The number of rows from which a column's quantiles are estimated.
const SAMPLE_ROWS: usize = 256;
/// Fewer values say too little about those to come.
const MIN_VALUES_FOR_BOUNDS: usize = 20;
const YEAR_SECONDS: f64 = 366.0 * 86_400.0;

/// What a timestamp says of its offset from UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Offset {
    Absent,
    Utc,
    Local,
}

impl From<Option<i32>> for Offset {
    fn from(seconds: Option<i32>) -> Self {
        match seconds {
            None => Self::Absent,
            Some(0) => Self::Utc,
            Some(_) => Self::Local,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Profile {
    /// The least and the greatest value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) range: Option<[f64; 2]>,
    /// Values beyond these are far outside the range.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) bounds: Option<[f64; 2]>,
    /// The currency signs, or `%`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) units: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) offsets: BTreeSet<Offset>,
    /// Whether its numbers were 0 and 1.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_binary: bool,
    /// Whether it was text with nearly only numbers, so that any other text is a missing value.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) allows_words: bool,
    /// Whether it had no values, so that its type is not known.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_empty: bool,
}

impl Profile {
    /// How the cells of `column` were written, when they are read as `read_as`.
    pub(super) fn of_spelling(column: &Column, read_as: ColumnType) -> Self {
        let mut profile = Self::default();
        if read_as.is_number() {
            let units =
                distinct_texts(&column.as_written(), |text| unit_of(text).map(String::from));
            profile.units = units;
        } else if read_as == ColumnType::Timestamp {
            profile.offsets = offsets(column);
        }
        profile
    }

    /// Learns the range of `column`, whose least and greatest values are `range`. `round` gives a
    /// value as the model reads it.
    pub(super) fn learn_range(
        &mut self,
        column: &Column,
        range: [f64; 2],
        round: impl Fn(f64) -> f64,
    ) {
        let [least, most] = range.map(&round);
        if !(least.is_finite() && most.is_finite()) {
            return;
        }
        let read = column.reader();
        let rows = (0..column.len()).step_by(column.len().div_ceil(SAMPLE_ROWS));
        let mut sample: Vec<f64> = rows.filter_map(|row| read(row).number()).map(round).collect();
        sample.sort_by(f64::total_cmp);
        let is_bit = |&value: &f64| value == 0.0 || value == 1.0;
        self.is_binary = [least, most].iter().chain(&sample).all(is_bit);
        self.range = Some([least, most]);
        if sample.len() >= MIN_VALUES_FOR_BOUNDS && least < most {
            let least_margin = if column.column_type().is_time() { YEAR_SECONDS } else { 0.0 };
            let bounds = bounds(&sample, [least, most], least_margin);
            self.bounds = bounds.iter().all(|bound| bound.is_finite()).then_some(bounds);
        }
    }

    #[inline]
    pub(super) fn is_out_of_range(&self, value: f64) -> bool {
        self.bounds.is_some_and(|[low, high]| value < low || value > high)
    }

    /// Whether a number with the sign `unit` may be of another kind than those of training.
    pub(super) fn is_other_unit(&self, unit: &str) -> bool {
        if !self.units.is_empty() {
            return !self.units.contains(unit);
        }
        // `45%` is read as 0.45, which is right only if training had fractions.
        unit == "%" && self.range.is_some_and(|[least, most]| least < -1.0 || most > 1.0)
    }
}

/// The range with a margin on each side: at least its own width, and more where a long tail makes
/// new records likely.
fn bounds(sorted_sample: &[f64], [least, most]: [f64; 2], least_margin: f64) -> [f64; 2] {
    let in_tail = sorted_sample.len() / 20;
    let low = sorted_sample[in_tail];
    let high = sorted_sample[sorted_sample.len() - 1 - in_tail];
    let width = most - least;
    let bulk = high - low;
    let margin = |tail: f64| {
        // A column that is nearly constant shows too few of its other values.
        let for_tail = if bulk > 0.0 { tail * tail / bulk } else { 20.0 * tail };
        for_tail.max(width).max(least_margin)
    };
    [least - margin(low - least), most + margin(most - high)]
}

/// What `find` makes of each distinct cell of a column of text.
fn distinct_texts<T: Ord>(column: &Column, find: impl Fn(&str) -> Option<T>) -> BTreeSet<T> {
    if column.column_type() != ColumnType::Text {
        return BTreeSet::new();
    }
    let read = column.reader();
    column
        .distinct()
        .first_rows
        .into_iter()
        .filter_map(|row| find(trim(read(row).text()?)))
        .collect()
}

fn offsets(column: &Column) -> BTreeSet<Offset> {
    if column.column_type() == ColumnType::Text {
        return distinct_texts(column, |text| text.contains(':').then(|| offset_of(text).into()));
    }
    if column.formatting.offsets.is_none() {
        return BTreeSet::from([Offset::Absent]);
    }
    let mut found = BTreeSet::new();
    for (row, value) in column.values().enumerate() {
        if value != Value::Missing {
            found.insert(column.offset(row).into());
        }
    }
    found
}
