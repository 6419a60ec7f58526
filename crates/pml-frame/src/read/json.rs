//! Reading JSON Lines and JSON arrays. Each object is a row, and a nested one gives dotted names.

use super::as_csv::{AsCsv, check_cells, push_number, push_text};
use crate::frame::check_width;
use crate::io::input::{Input, read_error};
use crate::io::{ReadOptions, Spool};
use crate::limits::MAX_ROW_BYTES;
use crate::parse::trim;
use crate::vocabulary::Vocabulary;
use crate::{Error, ErrorKind, Note, ReadReport, Result};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Cursor, Read};

/// `limit` is the most bytes that the table may inflate to.
pub(super) fn as_csv(
    input: Input,
    limit: u64,
    options: &ReadOptions,
    report: &mut ReadReport,
) -> Result<AsCsv> {
    let encoding =
        options.encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes()));
    let mut decoding = DecodeReaderBytesBuilder::new();
    decoding.encoding(encoding).utf8_passthru(true).strip_bom(true);
    let row_bytes = Cell::new(0);
    let text = decoding.build(input.into_reader());
    let text = Lenient { text, state: Lexing::Outside, row_bytes: &row_bytes };
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(text));

    let mut table = Table::new(options.decimal.unwrap_or('.'), limit, &row_bytes);
    // This only asks whether anything but white space is left.
    while parser.end().is_err() {
        let parsed = Rows { table: &mut table, in_array: false }.deserialize(&mut parser);
        parsed.map_err(|cause| table.refusal.take().unwrap_or_else(|| malformed(cause)))?;
    }
    table.finish(options, report)
}

fn malformed(cause: serde_json::Error) -> Error {
    match cause.io_error_kind() {
        Some(io::ErrorKind::FileTooLarge) => Error::new(
            ErrorKind::Limit,
            format!("a row is longer than {} MiB", MAX_ROW_BYTES >> 20),
        ),
        Some(_) => read_error(cause.into()),
        None => {
            let advice =
                if cause.is_syntax() { "; words need quotes, as does Infinity" } else { "" };
            Error::new(ErrorKind::Parse, format!("the JSON cannot be read: {cause}{advice}"))
        }
    }
}

/// Turns the bare `NaN` that Python writes into an empty string, and bounds the length of a row.
struct Lenient<'a, R> {
    text: R,
    state: Lexing,
    row_bytes: &'a Cell<usize>,
}

#[derive(Clone, Copy)]
enum Lexing {
    Outside,
    InString,
    AfterBackslash,
    AfterN,
    AfterNa,
}

impl<R: Read> Read for Lenient<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use Lexing::*;
        let len = self.text.read(buffer)?;
        if self.row_bytes.replace(self.row_bytes.get() + len) > MAX_ROW_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        for byte in &mut buffer[..len] {
            (self.state, *byte) = match (self.state, *byte) {
                (Outside, b'N') => (AfterN, b'"'),
                (AfterN, b'a') => (AfterNa, b'"'),
                (AfterNa, b'N') => (Outside, b' '),
                // JSON allows this byte nowhere.
                (AfterN | AfterNa, _) => (Outside, 0),
                (Outside, b'"') | (AfterBackslash, _) => (InString, *byte),
                (InString, b'\\') => (AfterBackslash, *byte),
                (InString, b'"') => (Outside, *byte),
                unchanged => unchanged,
            };
        }
        Ok(len)
    }
}

/// The rows so far. A line of `text` has cells for the columns that were known when it was written.
struct Table<'a> {
    text: Spool,
    names: Vocabulary,
    columns: Vec<JsonColumn>,
    /// The column that comes first. A new one goes after the key before it, since a row may leave out its gaps.
    first: Option<usize>,
    previous: Option<usize>,
    /// The name of the value that is being read.
    name: String,
    rows: u64,
    has_array: bool,
    decimal: char,
    limit: u64,
    row_bytes: &'a Cell<usize>,
    /// What stopped the parser, if the JSON itself is sound.
    refusal: Option<Error>,
}

#[derive(Default)]
struct JsonColumn {
    /// That of the current row, as CSV.
    cell: Option<String>,
    next: Option<usize>,
    has_values: bool,
    has_lists: bool,
}

impl<'a> Table<'a> {
    fn new(decimal: char, limit: u64, row_bytes: &'a Cell<usize>) -> Self {
        Self {
            text: Spool::new(limit),
            names: Vocabulary::default(),
            columns: Vec::new(),
            first: None,
            previous: None,
            name: String::new(),
            rows: 0,
            has_array: false,
            decimal,
            limit,
            row_bytes,
            refusal: None,
        }
    }

    /// Keeps an error of PML's own, which serde could only pass on as text.
    fn checked<T, E: de::Error>(&mut self, outcome: Result<T>) -> Result<T, E> {
        outcome.map_err(|error| {
            self.refusal = Some(error.at_row(self.rows + 1));
            E::custom("refused")
        })
    }

    /// Gives the current name this `cell`, and returns its column.
    fn set(&mut self, cell: String) -> Result<usize> {
        let at =
            self.names.add(if self.name.is_empty() { "column_1" } else { &self.name }) as usize;
        if at == self.columns.len() {
            check_width(at + 1)?;
            let link =
                self.previous.map_or(&mut self.first, |before| &mut self.columns[before].next);
            let next = link.replace(at);
            self.columns.push(JsonColumn { next, ..JsonColumn::default() });
        }
        self.previous = Some(at);
        let column = &mut self.columns[at];
        column.has_values |= !cell.is_empty();
        if column.cell.replace(cell).is_some() {
            return Err(
                Error::new(ErrorKind::Data, "the row has this column twice").in_column(&self.name)
            );
        }
        Ok(at)
    }

    fn end_row(&mut self) -> Result<()> {
        check_cells(self.rows + 1, self.columns.len() as u64, self.limit)?;
        let mut cells =
            self.columns.iter_mut().map(|column| column.cell.take().unwrap_or_default());
        // Without the quotes, a row of missing values would pass for a blank line.
        let mut line = cells.next().filter(|first| !first.is_empty()).unwrap_or("\"\"".into());
        cells.for_each(|cell| line.extend([",", &cell]));
        line.push('\n');
        self.text.write(line.as_bytes())?;
        self.rows += 1;
        self.previous = None;
        self.row_bytes.set(0);
        Ok(())
    }

    fn finish(self, options: &ReadOptions, report: &mut ReadReport) -> Result<AsCsv> {
        if self.columns.is_empty() {
            return Err(Error::new(ErrorKind::Parse, "the JSON has no object with any key"));
        }
        if self.rows == 1 && !self.has_array && options.columns.is_none() {
            report.warn(Note::new(
                "the JSON is one object, and so one row; write a table as an array of objects, or one \
                 to a line, in pandas with orient=\"records\"",
            ));
        }
        for (name, _) in self.names.iter().zip(&self.columns).filter(|(_, own)| own.has_lists) {
            report.warn(Note::new("its lists are read as their JSON text").in_column(name));
        }
        let mut header = String::new();
        for name in self.names.iter() {
            push_text(name, &mut header);
            header.push(',');
        }
        header.replace_range(header.len() - 1.., "\n");

        let layout = options.clone().with_header(true).with_pad_rows(true).with_skip_footer(0);
        let mut options = layout.with_skip_lines(0).with_skip_below_header(0);
        options.columns.get_or_insert_with(|| self.names_in_order());
        let text = Cursor::new(header).chain(self.text.into_reader()?);
        Ok(AsCsv::new(Box::new(text), Some(self.decimal), options))
    }

    /// Without those of objects that some rows give as null.
    fn names_in_order(&self) -> Vec<String> {
        let parents =
            self.names.iter().flat_map(|name| name.match_indices('.').map(|(at, _)| &name[..at]));
        let parents: foldhash::HashSet<&str> = parents.collect();
        let order = std::iter::successors(self.first, |&at| self.columns[at].next);
        let kept = order
            .filter(|&at| self.columns[at].has_values || !parents.contains(self.names.get(at)));
        kept.map(|at| self.names.get(at).into()).collect()
    }
}

/// One row, or an array of them.
struct Rows<'t, 'a> {
    table: &'t mut Table<'a>,
    in_array: bool,
}

impl<'de> DeserializeSeed<'de> for Rows<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        if self.in_array { parser.deserialize_map(self) } else { parser.deserialize_any(self) }
    }
}

impl<'de> Visitor<'de> for Rows<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object for each row")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        self.table.has_array = true;
        while rows.next_element_seed(Rows { table: self.table, in_array: true })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, row: A) -> Result<(), A::Error> {
        Nested(self.table).visit_map(row)?;
        let ended = self.table.end_row();
        self.table.checked(ended)
    }
}

/// The value under the table's current name.
struct Nested<'t, 'a>(&'t mut Table<'a>);

impl Nested<'_, '_> {
    fn set<E: de::Error>(&mut self, write: impl FnOnce(&mut String)) -> Result<usize, E> {
        let mut cell = String::new();
        write(&mut cell);
        let column = self.0.set(cell);
        self.0.checked(column)
    }

    fn set_plain<E: de::Error>(mut self, value: impl ToString) -> Result<(), E> {
        self.set(|cell| *cell = value.to_string()).map(drop)
    }
}

impl<'de> DeserializeSeed<'de> for Nested<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Nested<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.set_plain("")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.set_plain(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.set_plain(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.set_plain(value)
    }

    fn visit_f64<E: de::Error>(mut self, value: f64) -> Result<(), E> {
        let decimal = self.0.decimal;
        self.set(|cell| push_number(value, Some(decimal), cell)).map(drop)
    }

    fn visit_str<E: de::Error>(mut self, text: &str) -> Result<(), E> {
        match text {
            "" => self.visit_unit(),
            _ => self.set(|cell| push_text(text, cell)).map(drop),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, list: A) -> Result<(), A::Error> {
        let list = serde_json::Value::deserialize(SeqAccessDeserializer::new(list))?;
        let column = self.set(|cell| push_text(&list.to_string(), cell))?;
        self.0.columns[column].has_lists = true;
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let parent = self.0.name.len();
        while let Some(key) = object.next_key::<String>()? {
            self.0.name.extend([if parent > 0 { "." } else { "" }, trim(&key)]);
            object.next_value_seed(Nested(self.0))?;
            self.0.name.truncate(parent);
        }
        Ok(())
    }
}
