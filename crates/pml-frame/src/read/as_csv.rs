//! Workbooks and JSON are written out as CSV and read back, so that their cells follow its rules
//! for types, null words and dates, and a table gives one model in all three formats.

use crate::csv::{self, CsvStream};
use crate::io::input::{Input, inflates_too_far};
use crate::io::{Numbers, Part, PartStream, ReadOptions};
use crate::{ReadReport, Result};
use std::io::Read;

/// A table as CSV, and the options that read it.
pub(super) struct AsCsv {
    stream: Box<dyn Read + Send>,
    options: ReadOptions,
}

impl AsCsv {
    /// `text` has cells from [`push_text`] and [`push_number`] between commas.
    pub(super) fn new(
        text: Box<dyn Read + Send>,
        decimal: Option<char>,
        options: ReadOptions,
    ) -> Self {
        let dialect = options.with_delimiter(',').with_encoding("utf-8");
        let options = ReadOptions {
            decimal,
            quote: None,
            // The cells have types of their own, so no split copies them as they are written.
            verbatim_except: None,
            keeps_lines: false,
            ..dialect.with_quoting(true).with_escape('"').with_row_names(false)
        };
        Self { stream: text, options }
    }

    pub(super) fn read(self, numbers: Numbers, report: &mut ReadReport) -> Result<Part> {
        let input = Input::Stream { reader: self.stream, limit: u64::MAX };
        csv::read(input, &self.options, numbers, report)
    }

    pub(super) fn into_stream(self) -> Box<dyn PartStream> {
        Box::new(Stream { csv: CsvStream::new(self.stream), options: self.options })
    }
}

struct Stream {
    csv: CsvStream,
    options: ReadOptions,
}

impl PartStream for Stream {
    fn next_part(&mut self, _: &ReadOptions, report: &mut ReadReport) -> Result<Option<Part>> {
        self.csv.next_part(&self.options, report)
    }
}

/// Empty cells take no room in the file, but eight bytes each in a table.
pub(super) fn check_cells(rows: u64, columns: u64, limit: u64) -> Result<()> {
    match rows.saturating_mul(columns).saturating_mul(8) > limit {
        true => Err(inflates_too_far(limit)),
        false => Ok(()),
    }
}

pub(super) fn push_text(text: &str, line: &mut String) {
    line.extend(["\"", &text.replace('"', "\"\""), "\""]);
}

pub(super) fn push_number(number: f64, decimal: Option<char>, line: &mut String) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(number);
    let has_three_places = digits
        .split_once('.')
        .is_some_and(|(_, places)| places.len() == 3 && !places.contains('e'));
    match decimal {
        Some(',') => push_text(&digits.replace('.', ","), line),
        // A fourth keeps its dot from passing for a separator of thousands.
        None if has_three_places => line.extend([digits, "0"]),
        _ => line.push_str(digits),
    }
}
