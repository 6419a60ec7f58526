//! Typing a column from all of its distinct cells.

use super::cells::TextCells;
use crate::column::{dictionary, offset_array};
use crate::io::{Request, TypeRequest};
use crate::parse::convert::Converter;
use crate::parse::date::{is_season, moment, month, offset_of};
use crate::parse::number::{Number, formatted, plain, unit_of};
use crate::parse::{NullRule, boolean, boolean_word, duration, is_placeholder, trim};
use crate::value::quote_truncated;
use crate::vocabulary::Vocabulary;
use crate::{Column, ColumnType, DateOrder, Error, ErrorKind, Note, Result, Value};
use arrow_array::ArrayRef;

/// A value for each level, or the first level that has none.
type Levels = Result<Vec<Value<'static>>, usize>;

pub(super) enum Reading {
    Settled(Column),
    /// Cells such as `1,234`, which only the rest of the file can settle.
    EitherMark {
        dot_and_comma: Box<[Result<Column>; 2]>,
        cell: String,
        row: u64,
    },
}

pub(super) struct Inferred {
    pub(super) reading: Reading,
    /// The decimal mark that the column proves.
    pub(super) mark: Option<u8>,
    pub(super) guess: Option<Note>,
    pub(super) warnings: Vec<Note>,
    /// The cells as written, if their values leave something out.
    pub(super) text: Option<ArrayRef>,
}

impl From<Column> for Inferred {
    fn from(column: Column) -> Self {
        Reading::Settled(column).into()
    }
}

impl From<Reading> for Inferred {
    fn from(reading: Reading) -> Self {
        Self { reading, mark: None, guess: None, warnings: Vec::new(), text: None }
    }
}

pub(super) struct Inference<'a> {
    pub(super) cells: TextCells,
    pub(super) request: &'a Request,
    pub(super) nulls: &'a NullRule,
    pub(super) stated_mark: Option<u8>,
    pub(super) rows_before: usize,
}

impl Inference<'_> {
    pub(super) fn run(self) -> Result<Inferred> {
        let stated = match self.request.want {
            TypeRequest::Infer => return self.infer(),
            TypeRequest::Verbatim | TypeRequest::Line => {
                return Ok(self.text(str::is_empty).into());
            }
            TypeRequest::Exactly(stated) | TypeRequest::Like(stated) => stated,
        };
        let converter = Converter { to: stated, order: self.request.order, nulls: self.nulls };
        let found = match stated {
            ColumnType::Integer | ColumnType::Float => {
                let found = self.numbers().or_else(|level| self.durations().ok_or(level));
                let are_flags = || {
                    self.filled().all(|cell| boolean_word(cell).is_some() || plain(cell).is_some())
                };
                if found.is_err() && self.request.want == TypeRequest::Like(stated) && are_flags() {
                    let nulls = self.nulls;
                    return Ok(self.text(|cell| nulls.matches(cell)).into());
                }
                found
            }
            ColumnType::Date | ColumnType::Timestamp => self.dates(),
            ColumnType::Boolean => {
                let bit = |cell: &str| converter.read(Value::Text(cell)).ok()?.number();
                let bits = self.levels(|cell| bit(cell).map(|bit| Value::Boolean(bit == 1.0)));
                bits.map(|bits| self.column(&bits).map(Inferred::from))
            }
            _ => {
                let nulls = self.nulls;
                return Ok(self.text(|cell| nulls.matches_text(cell)).into());
            }
        };
        let level = match found {
            Ok(found) => return self.finish(found?),
            Err(level) => level,
        };
        let error = converter.type_mismatch(Value::Text(self.cells.levels.get(level)));
        let option = match stated {
            _ if stated.is_time() => "date_order",
            _ if self.row_of(level) + self.rows_before as u64 == 1 => "skip_below_header",
            _ => "types",
        };
        let advice = match stated.is_time() && plain(self.cells.levels.get(level)).is_some() {
            true => "write dates as text, in pandas' JSON with date_format=\"iso\"".into(),
            false => format!("see the options null_words and {option}"),
        };
        let message = format!("{}; {advice}", error.message());
        Err(self.locate(Error::new(ErrorKind::Parse, message), level))
    }

    fn infer(self) -> Result<Inferred> {
        // Placeholders with no value beside them stand in for nothing.
        if self.filled().next().is_some()
            || self.cells.levels.iter().all(|cell| self.nulls.matches(trim(cell)))
        {
            if let Ok(bits) = self.levels(|cell| boolean(cell).map(Value::Boolean)) {
                let column = self.column(&bits)?;
                return self.finish(column.into());
            }
            if let Some(found) =
                self.numbers().or_else(|_| self.dates()).ok().or_else(|| self.durations())
            {
                return self.finish(found?);
            }
        }
        let nulls = self.nulls;
        let warnings = self.near_miss().into_iter().collect();
        let is_word = |cell: &&str| !nulls.matches_text(cell) && nulls.matches(cell);
        let word = self.cells.levels.iter().find(is_word).map(|word| {
            self.note(
                format!("{} is kept as text, not taken as missing", quote_truncated(word)),
                "text_nulls",
            )
        });
        Ok(Inferred { guess: word, warnings, ..self.text(|cell| nulls.matches_text(cell)).into() })
    }

    /// The distinct cells that are meant to have a value.
    fn filled(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.levels.iter().map(trim).filter(|cell| !self.is_missing(cell))
    }

    fn is_missing(&self, cell: &str) -> bool {
        self.nulls.matches(cell) || is_placeholder(cell)
    }

    /// Adds to a parsed column what its values do not show.
    fn finish(self, mut found: Inferred) -> Result<Inferred> {
        let cells = || self.cells.levels.iter().map(trim);
        let is_stand_in: Vec<bool> =
            cells().map(|cell| is_placeholder(cell) && !self.nulls.matches(cell)).collect();
        if let Some(level) = is_stand_in.iter().position(|&is| is) {
            let count = self.cells.codes.iter().filter(|&&code| is_stand_in[code as usize]).count();
            let cell = quote_truncated(self.cells.levels.get(level));
            let row = self.row_of(level) + self.rows_before as u64;
            let message = match count {
                1 => format!("1 cell, {cell} in row {row}, was read as missing"),
                _ => format!("{count} cells such as {cell} in row {row} were read as missing"),
            };
            found.warnings.push(self.note(message, "null_words"));
        }
        let is_iso = |cell: &str| matches!(cell.as_bytes(), [_, _, _, _, b'-', _, _, b'-', ..]);
        let is_plain =
            |cell: &str| plain(cell).is_some() || is_iso(cell) || self.nulls.matches(cell);
        if !cells().all(is_plain) {
            let nulls = self.nulls;
            found.text = Some(self.text(|cell| nulls.matches_text(cell)).to_array());
        }
        Ok(found)
    }

    fn note(&self, message: String, option: &'static str) -> Note {
        Note::new(message).in_column(&self.request.name).changed_by(option)
    }

    /// The first row of `level` within this batch, counted from 1.
    fn row_of(&self, level: usize) -> u64 {
        self.cells
            .codes
            .iter()
            .position(|&code| code as usize == level)
            .map_or(0, |row| row as u64 + 1)
    }

    fn locate(&self, error: Error, level: usize) -> Error {
        error.in_column(&self.request.name).at_row(self.row_of(level))
    }

    fn levels(&self, mut parse: impl FnMut(&str) -> Option<Value<'static>>) -> Levels {
        let value = |(level, cell)| match trim(cell) {
            cell if self.is_missing(cell) => Ok(Value::Missing),
            cell => parse(cell).ok_or(level),
        };
        self.cells.levels.iter().enumerate().map(value).collect()
    }

    /// The column with these values for its levels, in the stated type or the narrowest that fits.
    fn column(&self, levels: &[Value<'_>]) -> Result<Column> {
        let mut types = levels.iter().filter_map(|value| value.column_type());
        let widest =
            types.clone().find(|of| matches!(of, ColumnType::Float | ColumnType::Timestamp));
        let to = match (self.request.want, widest.or(types.next())) {
            (TypeRequest::Exactly(stated), _) | (TypeRequest::Like(stated), None) => stated,
            (_, found) => found.unwrap_or(ColumnType::Float),
        };
        let converter = Converter { to, order: None, nulls: self.nulls };
        let exact = |(level, &value)| {
            let advice = |error: Error| {
                Error::new(error.kind(), format!("{}; see the option types", error.message()))
            };
            converter.exact(value).map_err(|error| self.locate(advice(error), level))
        };
        let levels: Vec<_> = levels.iter().enumerate().map(exact).collect::<Result<_>>()?;
        let values = self.cells.codes.iter().map(|&code| levels[code as usize]);
        Ok(Column::of(&self.request.name, to, values))
    }

    fn text(self, is_null: impl Fn(&str) -> bool) -> Column {
        let TextCells { mut levels, mut codes } = self.cells;
        if levels.iter().any(&is_null) {
            let mut kept = Vocabulary::default();
            let renumber = |level| if is_null(level) { u32::MAX } else { kept.add(level) };
            let renumbered: Vec<u32> = levels.iter().map(renumber).collect();
            codes.iter_mut().for_each(|code| *code = renumbered[*code as usize]);
            levels = kept;
        }
        Column::over_array(&self.request.name, ColumnType::Text, dictionary(&levels, codes))
    }

    /// The levels as numbers with this decimal mark, and how they were dressed.
    fn numbers_with(&self, mark: u8) -> (Levels, Option<String>) {
        let guessing = self.request.want == TypeRequest::Infer;
        let mut unit = None;
        let mut grouped = false;
        let mut floats = false;
        let mut oversized = false;
        // A model that knows the column counts the other currencies.
        let may_mix_units = matches!(self.request.want, TypeRequest::Like(_));
        let mut trailing_minuses = 0;
        let mut values = 0;
        let levels = self.levels(|cell| {
            let Some(found) = formatted(cell, mark) else {
                return boolean(cell)
                    .filter(|_| may_mix_units)
                    .map(|bit| Value::Integer(bit.into()));
            };
            grouped |= found.grouped;
            floats |= matches!(found.number, Number::Float(_));
            oversized |= matches!(found.number, Number::Oversized(_));
            trailing_minuses += usize::from(found.trailing_minus);
            values += 1;
            // Dollars and euros do not add up.
            let same_unit = found.unit.is_none_or(|own| own == *unit.get_or_insert(own));
            let is_code = guessing && matches!(found.number, Number::Padded(_));
            ((same_unit || may_mix_units) && !is_code).then(|| found.number.value())
        });
        // Whole numbers beyond an `i64` are identifiers, which a float would run together. `2-` is
        // a grade, and a dash after every cell is no sign.
        let are_grades = || self.filled().all(|cell| !cell.ends_with('-') || cell.len() == 2);
        let are_codes = (oversized && !floats)
            || (trailing_minuses > 0 && (trailing_minuses == values || are_grades()));
        let dress = match unit {
            Some("%") => Some("percentages are read as fractions, 5% as 0.05".into()),
            Some(sign) => Some(format!("the currency sign {} is dropped", sign.trim())),
            None => grouped.then(|| "thousands separators are dropped".into()),
        };
        (if guessing && are_codes { Err(0) } else { levels }, dress)
    }

    fn numbers(&self) -> Result<Result<Inferred>, usize> {
        let with = |mark| match self.stated_mark {
            Some(stated) if stated != mark => (Err(0), None),
            _ => self.numbers_with(mark),
        };
        let (dot, dot_dress) = with(b'.');
        let (comma, comma_dress) = with(b',');
        let (levels, mark, dress) = match (dot, comma) {
            (Err(dot), Err(comma)) => return Err(dot.max(comma)),
            (Ok(dot), Err(_)) => (dot, Some(b'.'), dot_dress),
            (Err(_), Ok(comma)) => (comma, Some(b','), comma_dress),
            (Ok(dot), Ok(comma)) => match dot.iter().zip(&comma).position(|(a, b)| a != b) {
                None => (dot, None, dot_dress),
                Some(level) => {
                    let cell = trim(self.cells.levels.get(level)).into();
                    let row = self.row_of(level);
                    let dot_and_comma = Box::new([self.column(&dot), self.column(&comma)]);
                    let reading = Reading::EitherMark { dot_and_comma, cell, row };
                    let guess =
                        dot_dress.or(comma_dress).filter(|dress| !dress.starts_with("thousands"));
                    let guess = guess.map(|dress| self.note(dress, "types"));
                    return Ok(Ok(Inferred {
                        guess,
                        warnings: self.mixed_units(),
                        ..reading.into()
                    }));
                }
            },
        };
        let guess = dress.map(|dress| self.note(dress, "types"));
        Ok(self.column(&levels).map(|column| Inferred {
            mark,
            guess,
            warnings: self.mixed_units(),
            ..column.into()
        }))
    }

    /// The first two units, if the cells have several.
    fn two_units(&self) -> Option<[&'static str; 2]> {
        let mut units = self.filled().filter_map(unit_of);
        let first = units.next()?;
        Some([first, units.find(|&unit| unit != first)?])
    }

    /// A warning for numbers that are read although they have several units.
    fn mixed_units(&self) -> Vec<Note> {
        let is_allowed = matches!(self.request.want, TypeRequest::Like(_));
        let units = is_allowed.then(|| self.two_units()).flatten();
        Vec::from_iter(units.map(|[a, b]| self.note(format!("it mixes {a} and {b}"), "types")))
    }

    /// Times of day and durations, as seconds.
    fn durations(&self) -> Option<Result<Inferred>> {
        let seconds = self.levels(|cell| duration::seconds(cell).map(Value::Float)).ok()?;
        if duration::are_ambiguous(self.filled()) {
            return None;
        }
        let guess = Some(self.note("times and durations are read as seconds".into(), "types"));
        Some(self.column(&seconds).map(|column| Inferred { guess, ..column.into() }))
    }

    fn dates(&self) -> Result<Result<Inferred>, usize> {
        let with = |order| self.levels(|cell| moment(cell, order));
        let in_order = |levels: &[Value<'_>], order| {
            let mut column = self.column(levels)?;
            column.formatting.date_order = order;
            column.formatting.offsets = self.offsets();
            Ok(Inferred::from(column))
        };
        let needs_order = match with(None) {
            Ok(levels) => return Ok(in_order(&levels, None)),
            Err(level) => level,
        };
        if let Ok(months) = self.levels(month)
            && (self.request.want != TypeRequest::Infer || !self.filled().all(is_season))
        {
            return Ok(in_order(&months, None));
        }
        if let Some(order) = self.request.order {
            return Ok(in_order(&with(Some(order))?, Some(order)));
        }
        let dotted =
            trim(self.cells.levels.get(needs_order)).get(..3).is_some_and(|s| s.contains('.'));
        let (levels, order, proven) = match (with(Some(DateOrder::Dmy)), with(Some(DateOrder::Mdy)))
        {
            (Err(dmy), Err(mdy)) => return Err(dmy.max(mdy)),
            (Ok(dmy), Err(_)) => (dmy, DateOrder::Dmy, true),
            (Err(_), Ok(mdy)) => (mdy, DateOrder::Mdy, true),
            (Ok(dmy), Ok(mdy)) => match dmy.iter().zip(&mdy).position(|(a, b)| a != b) {
                None => return Ok(in_order(&dmy, None)),
                // Hardly anyone who writes dots puts the month first.
                Some(_) if dotted => (dmy, DateOrder::Dmy, false),
                Some(level) => {
                    let message = format!(
                        "{} may have the day or the month first, and no cell settles it; \
                         set the option date_order to dmy or mdy",
                        quote_truncated(self.cells.levels.get(level))
                    );
                    return Ok(Err(self.locate(Error::new(ErrorKind::Parse, message), level)));
                }
            },
        };
        let note = |message| Some(self.note(message, "date_order"));
        Ok(in_order(&levels, Some(order)).map(|inferred| match proven {
            true => Inferred { guess: note(format!("the date order is {order}")), ..inferred },
            false => {
                let message = "no cell settles the date order; the dots suggest day first";
                Inferred { warnings: Vec::from_iter(note(message.into())), ..inferred }
            }
        }))
    }

    fn offsets(&self) -> Option<ArrayRef> {
        // Spares the cells without a sign or a zone after their date a second parse.
        let may_have_offset = |cell: &&str| {
            cell.len() > 12
                && cell.bytes().skip(11).any(|byte| {
                    matches!(byte, b'+' | b'-' | b'Z' | b'z' | b'U' | b'u' | b'G' | b'g')
                })
        };
        let offset = |cell| Some(trim(cell)).filter(may_have_offset).and_then(offset_of);
        let offsets: Vec<Option<i32>> = self.cells.levels.iter().map(offset).collect();
        offsets
            .iter()
            .any(Option::is_some)
            .then(|| offset_array(self.cells.codes.iter().map(|&code| offsets[code as usize])))?
    }

    /// A warning for a text column in which most cells are numbers, or most are dates.
    fn near_miss(&self) -> Option<Note> {
        let mut counts = vec![0_usize; self.cells.levels.len()];
        self.cells.codes.iter().for_each(|&code| counts[code as usize] += 1);
        let cells = self.cells.levels.iter().map(trim).enumerate();
        let cells = cells.filter(|(_, cell)| !self.is_missing(cell));
        let total: usize = cells.clone().map(|(level, _)| counts[level]).sum();
        let misfits = |fits: &dyn Fn(&str) -> bool| {
            let mut rows = 0;
            let mut first = Vec::new();
            for (level, _) in cells.clone().filter(|(_, cell)| !fits(cell)) {
                rows += counts[level];
                first.extend((first.len() < 3).then_some(level));
                if 2 * rows > total {
                    return None;
                }
            }
            Some((rows, first))
        };
        let marks = [b'.', b','].into_iter().filter(|&m| self.stated_mark.is_none_or(|s| s == m));
        let numbers =
            marks.map(|mark| (misfits(&|cell| formatted(cell, mark).is_some()), "numbers"));
        let orders =
            [DateOrder::Dmy, DateOrder::Mdy].map(|order| self.request.order.unwrap_or(order));
        let dates =
            orders.map(|order| (misfits(&|cell| moment(cell, Some(order)).is_some()), "dates"));
        let found = numbers.chain(dates).filter_map(|(misfits, kind)| Some((misfits?, kind)));
        let ((rows, first), kind) = found.min()?;
        if rows == 0 {
            let [first, second] = self.two_units()?;
            return Some(
                self.note(format!("it is text, because it mixes {first} and {second}"), "types"),
            );
        }
        let row = |level| self.row_of(level) + self.rows_before as u64;
        let cited = |&level: &usize| {
            format!("{} in row {}", quote_truncated(self.cells.levels.get(level)), row(level))
        };
        let cited = first.iter().map(cited).collect::<Vec<_>>().join(", ");
        let message =
            format!("it is text, because {rows} of its {total} cells are not {kind}: {cited}");
        let units_row = rows == 1 && row(first[0]) == 1;
        Some(self.note(message, if units_row { "skip_below_header" } else { "null_words" }))
    }
}
