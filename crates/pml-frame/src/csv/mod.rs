//! The CSV reader.
//!
//! Bytes are decoded to UTF-8 (`decode`), the first rows give the layout (`sniff`), and the rest is
//! cut into chunks of whole records (`lines`). Threads split those into cells (`records`) and parse
//! plain numbers straight into their final place (`cells`). Any other column is collected as
//! distinct strings and typed from all of them (`infer`). A stream does the same, window by window.

mod cells;
mod decode;
mod infer;
mod lines;
mod marks;
mod records;
mod sniff;
mod table;

use crate::limits::MAX_ROW_BYTES;
use crate::read::input::read_up_to;
use crate::read::{Numbers, Part};
use crate::value::cite;
use crate::{Note, ReadOptions, ReadReport, Result};
use bytes::Bytes;
use decode::Decoder;
use lines::{count_lines, last_line, line_start, next_line};
use records::{Fault, Problem, Syntax};
use std::io::Read;
use table::{Table, Window};

const TOTALS_WORDS: [&str; 9] =
    ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "合计"];

/// Reads a whole file.
pub(crate) fn read(
    bytes: Bytes,
    options: &ReadOptions,
    numbers: Numbers,
    report: &mut ReadReport,
) -> Result<Part> {
    let text = Decoder::new(options)?.decode(bytes, true, report)?;
    let part = Parser { text, table: None }.advance(false, options, numbers, report)?;
    Ok(part.expect("nothing waits for more text at the end of a file"))
}

/// Decoded text that has not become rows yet.
struct Parser {
    text: Bytes,
    table: Option<Table>,
}

impl Parser {
    /// The rows in the text. If `more` follows, the last of them wait, and there may be none yet.
    fn advance(
        &mut self,
        more: bool,
        options: &ReadOptions,
        numbers: Numbers,
        report: &mut ReadReport,
    ) -> Result<Option<Part>> {
        let table = match &mut self.table {
            Some(table) => table,
            None => {
                let Some(layout) = sniff::layout(&self.text, more, options, report)? else {
                    return Ok(None);
                };
                let lines_before = count_lines(&self.text.split_to(layout.body));
                self.table.insert(Table::new(layout, lines_before, options)?)
            }
        };
        let end = data_end(&self.text, more, options.skip_footer.unwrap_or(0), table.syntax);
        let text = &self.text[..end];
        let chunks = lines::chunks(text, options.chunk_bytes(), table.syntax, more)
            .map_err(|fault| fault.into_error(text, table.lines_before))?;
        if more && chunks.is_empty() {
            return Ok(None);
        }
        if !more && options.skip_footer.is_none() {
            warn_of_totals(text, table.syntax, report);
        }
        let part =
            table.convert(&Window { text, chunks: &chunks, more }, options, numbers, report)?;
        if let Some(last) = chunks.last().filter(|_| more) {
            table.lines_before += count_lines(&self.text.split_to(last.bytes.end));
        }
        Ok(Some(part))
    }
}

/// Where the data ends, above the footer and any blank lines. If `more` text follows, the last
/// whole lines wait too, since they may turn out to be the footer.
fn data_end(text: &[u8], more: bool, footer: usize, syntax: Syntax) -> usize {
    let mut end = if more { line_start(text, text.len()) } else { text.len() };
    for _ in 0..footer.saturating_add(more.into()) {
        let Some(line) = last_line(&text[..end], syntax) else { return 0 };
        end = line.start;
    }
    last_line(&text[..end], syntax).map_or(0, |line| next_line(text, line.end))
}

fn warn_of_totals(text: &[u8], syntax: Syntax, report: &mut ReadReport) {
    let line = last_line(text, syntax).and_then(|line| str::from_utf8(&text[line]).ok());
    let cells = line.unwrap_or_default().split(char::from(syntax.delimiter));
    let first =
        cells.map(|cell| syntax.content(cell)).find(|cell| !cell.is_empty()).unwrap_or_default();
    if TOTALS_WORDS.iter().any(|word| word.eq_ignore_ascii_case(first.trim_end_matches(':'))) {
        let message = format!("the last row starts with {}, and was read as data", cite(&first));
        report.warn(
            Note::new(format!("{message}; skip it if it holds totals")).changed_by("skip_footer"),
        );
    }
}

/// Reads a file a window at a time.
pub(crate) struct CsvStream {
    /// `None` once it has ended.
    reader: Option<Box<dyn Read + Send>>,
    decoder: Decoder,
    parser: Parser,
}

impl CsvStream {
    pub(crate) fn new(reader: Box<dyn Read + Send>, options: &ReadOptions) -> Result<Self> {
        let parser = Parser { text: Bytes::new(), table: None };
        Ok(Self { reader: Some(reader), decoder: Decoder::new(options)?, parser })
    }

    pub(crate) fn next_part(
        &mut self,
        options: &ReadOptions,
        report: &mut ReadReport,
    ) -> Result<Option<Part>> {
        let mut wanted = options.batch_bytes();
        if self.parser.table.is_none() {
            // Even in UTF-16 the first window then holds the sample that a whole file would give.
            wanted = wanted.max(4 * sniff::SAMPLE_BYTES);
        }
        while let Some(reader) = &mut self.reader {
            let raw = read_up_to(reader, wanted as u64)?;
            let more = raw.len() == wanted;
            let text = self.decoder.decode(raw.into(), !more, report)?;
            self.parser.text = match self.parser.text.is_empty() {
                true => text,
                false => [&self.parser.text[..], &text[..]].concat().into(),
            };
            if !more {
                self.reader = None;
            }
            if let Some(part) = self.parser.advance(more, options, Numbers::AsArrays, report)? {
                return Ok(Some(part));
            }
            if self.parser.text.len() > 2 * MAX_ROW_BYTES + options.batch_bytes() {
                let lines_before = self.parser.table.as_ref().map_or(0, |table| table.lines_before);
                return Err(
                    Fault { at: 0, problem: Problem::LongRow }.into_error(&[], lines_before)
                );
            }
            // Doubling keeps the work linear however long a row is.
            wanted = wanted.max(self.parser.text.len().min(MAX_ROW_BYTES / 4));
        }
        Ok(None)
    }
}
