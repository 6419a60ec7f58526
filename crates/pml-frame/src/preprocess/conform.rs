//! Bringing cells into the form that their column had in training, and counting those that differ.
//!
//! Fitting, tables and single rows all pass through here, which is why they agree.

use super::Field;
use super::profile::Offset;
use super::tolerated::{Mismatch, Tally};
use crate::column::Distinct;
use crate::parse::convert::Converter;
use crate::parse::date::moment_with_offset;
use crate::parse::number::{formatted, plain, unit_of};
use crate::parse::{NullRule, boolean_word, duration, is_placeholder, trim};
use crate::time_zone::Zone;
use crate::{Column, ColumnType, Error, ErrorKind, Result, Value};

const SECOND_MICROS: i64 = 1_000_000;

/// The time zones that settle which clock a timestamp is read on.
#[derive(Clone, Copy)]
pub(super) struct Zones<'a> {
    /// That of the model's hours and weekdays.
    pub(super) model: Option<&'a Zone>,
    /// That of the table's times without an offset.
    pub(super) table: Option<&'a Zone>,
}

pub(super) struct Conformer<'a> {
    pub(super) field: &'a Field,
    pub(super) nulls: &'a NullRule,
    pub(super) zones: Zones<'a>,
}

type Conformed<'v> = (Value<'v>, Option<Mismatch>);

impl Conformer<'_> {
    /// One cell. Text that cannot be read is left for the field's converter to refuse.
    pub(super) fn cell<'v>(&self, value: Value<'v>, decimal: u8) -> Conformed<'v> {
        let Some(text) = value.text().map(trim) else { return (value, None) };
        let read_as = self.field.column_type;
        if read_as == ColumnType::Text && !self.field.was_empty() {
            (value, None)
        } else if self.nulls.matches(text) {
            (Value::Missing, None)
        } else if read_as == ColumnType::Text {
            (value, None)
        } else if is_placeholder(text) {
            (Value::Missing, Some(Mismatch::Unreadable))
        } else if read_as.is_number() {
            self.number(text, decimal).unwrap_or((value, None))
        } else if read_as.is_time() {
            match moment_with_offset(text, self.field.date_order) {
                Some((moment, offset)) => self.time(moment, offset),
                None => (value, None),
            }
        } else {
            (value, None)
        }
    }

    fn number(&self, text: &str, decimal: u8) -> Option<Conformed<'static>> {
        if let Some(number) = plain(text).filter(|_| decimal == b'.') {
            return Some((number.value(), None));
        }
        let (allows_words, is_binary) = self
            .field
            .profile
            .as_ref()
            .map_or((false, false), |it| (it.allows_words, it.is_binary));
        // A bare `1,234` may have either decimal mark, unless its column shows which.
        if let Some(found) =
            formatted(text, decimal).filter(|found| found.unit.is_some() || allows_words)
        {
            return Some((found.number.value(), self.other_unit(text)));
        }
        if let Some(seconds) = duration::seconds(text) {
            return Some((Value::Float(seconds), None));
        }
        match boolean_word(text).filter(|_| is_binary) {
            Some(bit) => Some((Value::Integer(bit.into()), None)),
            None => allows_words.then_some((Value::Missing, Some(Mismatch::Unreadable))),
        }
    }

    fn other_unit(&self, text: &str) -> Option<Mismatch> {
        self.field.profile.as_ref()?.is_other_unit(unit_of(text)?).then_some(Mismatch::OtherUnit)
    }

    /// A timestamp, which is in UTC if it has an `offset`, on the clock that training used.
    fn time(&self, value: Value<'static>, offset: Option<i32>) -> Conformed<'static> {
        let (Value::Timestamp(micros), Some(profile)) = (value, &self.field.profile) else {
            return (value, None);
        };
        let shifted =
            |micros: i64, seconds: i32| micros.saturating_add(i64::from(seconds) * SECOND_MICROS);
        let local = |utc: i64, zone: &Zone| Value::Timestamp(shifted(utc, zone.offset_at(utc)));
        let utc = match offset {
            Some(_) => Some(micros),
            None => self.zones.table.map(|zone| shifted(micros, -zone.offset_at_local(micros))),
        };
        if let Some(zone) = self.zones.model {
            let is_local =
                offset.is_none() && self.zones.table.is_none_or(|own| own.name == zone.name);
            return (utc.filter(|_| !is_local).map_or(value, |utc| local(utc, zone)), None);
        }
        let as_written = Value::Timestamp(shifted(micros, offset.unwrap_or(0)));
        if profile.offsets.is_empty() || profile.offsets.contains(&offset.into()) {
            return (as_written, None);
        }
        let was_all_utc = profile.offsets.iter().eq(&[Offset::Utc]);
        match (utc, self.zones.table) {
            (Some(utc), _) if was_all_utc => (Value::Timestamp(utc), None),
            (Some(utc), Some(zone)) => (local(utc, zone), None),
            _ => (as_written, Some(Mismatch::OtherOffset)),
        }
    }

    /// A whole column, which is copied only if a cell changes.
    pub(super) fn column(&self, column: &Column, tally: &mut Tally) -> Result<Column> {
        let read_as = self.field.column_type;
        let given = column.column_type();
        if read_as == ColumnType::Timestamp
            && self.field.profile.is_none()
            && self.zones.table.is_some()
        {
            let message = "time_zone cannot apply, since the model does not record whether its \
                           times had offsets; train it again, or leave the option out";
            return Err(Error::new(ErrorKind::Setting, message).in_column(column.name()));
        }
        match given {
            _ if read_as == ColumnType::Text && !self.field.was_empty() => Ok(column.as_written()),
            ColumnType::Text => self.texts(column, tally),
            ColumnType::Timestamp if read_as.is_time() => Ok(self.timestamps(column, tally)),
            _ if read_as.is_number() => Ok(self.numbers(column, tally)),
            _ => Ok(column.clone()),
        }
    }

    fn texts(&self, column: &Column, tally: &mut Tally) -> Result<Column> {
        let Distinct { first_rows, codes } = column.distinct();
        let read = column.reader();
        let decimal = match self.field.allows_words() {
            true => decimal_mark(column, first_rows.iter().filter_map(|&row| read(row).text())),
            false => b'.',
        };
        let converter = self.field.converter(self.nulls);
        let level = |&row: &usize| {
            let (value, mismatch) = self.cell(read(row), decimal);
            Ok((converter.read(value).map_err(|error| column.locate(error, row))?, mismatch))
        };
        let levels: Vec<Conformed<'_>> = first_rows.iter().map(level).collect::<Result<_>>()?;
        count_by_level(&codes, |level| levels[level].1, tally);

        let mut types = levels.iter().filter_map(|(value, _)| value.column_type());
        let widest =
            types.clone().find(|of| matches!(of, ColumnType::Float | ColumnType::Timestamp));
        let to = widest.or(types.next()).unwrap_or(self.field.column_type);
        let cells = codes.iter().map(|&code| levels[code as usize].0);
        Column::converted(column.name(), Converter { to, ..converter }, cells)
    }

    fn timestamps(&self, column: &Column, tally: &mut Tally) -> Column {
        let Some(profile) = &self.field.profile else { return column.clone() };
        let takes_plain_times =
            profile.offsets.is_empty() || profile.offsets.contains(&Offset::Absent);
        if column.formatting.offsets.is_none() && self.zones.table.is_none() && takes_plain_times {
            return column.clone();
        }
        let cells = column.values().enumerate().map(|(row, value)| {
            let Value::Timestamp(micros) = value else { return Value::Missing };
            let (time, mismatch) = self.time(Value::Timestamp(micros), column.offset(row));
            if let Some(mismatch) = mismatch {
                tally.add(mismatch, 1, row);
            }
            time
        });
        Column::of(column.name(), ColumnType::Timestamp, cells)
    }

    fn numbers(&self, column: &Column, tally: &mut Tally) -> Column {
        // A model without a profile learnt durations in the unit of its training file.
        if let Some(counts) =
            self.field.profile.is_none().then(|| column.duration_counts()).flatten()
        {
            let rows = counts.values().enumerate().filter(|(_, value)| !value.is_missing());
            tally.add_rows(Mismatch::RawDuration, rows.map(|(row, _)| row));
            return counts;
        }
        if column.formatting.text.is_some() {
            let written = column.as_written();
            let Distinct { first_rows, codes } = written.distinct();
            let read = written.reader();
            let other_unit = |&row: &usize| self.other_unit(trim(read(row).text()?));
            let levels: Vec<_> = first_rows.iter().map(other_unit).collect();
            count_by_level(&codes, |level| levels[level], tally);
        }
        column.clone()
    }
}

fn count_by_level(codes: &[u32], mismatch: impl Fn(usize) -> Option<Mismatch>, tally: &mut Tally) {
    for (row, &code) in codes.iter().enumerate() {
        if let Some(mismatch) = mismatch(code as usize) {
            tally.add(mismatch, 1, row);
        }
    }
}

/// The decimal mark that makes numbers of more of a CSV column's distinct `cells`, or else that of
/// its file. Text from elsewhere has a dot.
pub(super) fn decimal_mark<'c>(
    column: &Column,
    cells: impl Iterator<Item = &'c str> + Clone,
) -> u8 {
    let Some(of_file) = column.formatting.decimal else { return b'.' };
    let other = if of_file == b'.' { b',' } else { b'.' };
    let numbers = |mark| cells.clone().filter_map(|cell| formatted(trim(cell), mark)).count();
    if numbers(other) > numbers(of_file) { other } else { of_file }
}
