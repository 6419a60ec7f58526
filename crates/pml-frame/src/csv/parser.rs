//! Finding the rows of data between a file's header and its footer.

use super::fault::{Fault, Problem};
use super::lines::{last_line, line_start, next_line};
use super::sample::SAMPLE_BYTES;
use super::sniff;
use super::table::{Table, Window};
use super::text::Text;
use super::totals::{Footer, FooterKind};
use crate::io::{Heading, Numbers, Part};
use crate::limits::MAX_ROW_BYTES;
use crate::value::quote_truncated;
use crate::{Error, Note, ReadOptions, ReadReport, Result};
use bytes::Bytes;
use std::ops::Range;

/// Decoded text that has not become rows yet.
pub(super) struct Parser {
    text: Text,
    /// `None` until the header has been read.
    table: Option<Table>,
}

/// Where the rows of some text end.
struct Ending {
    /// Above the lines that the options skip, and any blank ones.
    end: usize,
    /// The lines before `end` that may hold totals.
    footer: Option<Footer>,
}

impl Parser {
    pub(super) fn new(text: Text) -> Self {
        Self { text, table: None }
    }

    pub(super) fn append(&mut self, more: Bytes) {
        self.text = Text::Memory(match &self.text {
            Text::Memory(waiting) if !waiting.is_empty() => {
                [&waiting[..], &more[..]].concat().into()
            }
            _ => more,
        });
    }

    pub(super) fn heading(&self) -> Option<Heading> {
        let table = self.table.as_ref()?;
        Some(Heading { delimiter: table.syntax.delimiter.into(), line: table.header_line.clone() })
    }

    /// Of a whole file: its layout, the bytes of its body, and how many of those are rows. `None`
    /// if it may end in totals, which only all rows above can confirm.
    pub(super) fn into_body(mut self, options: &ReadOptions) -> Option<(Table, Text, usize)> {
        self.read_header(false, options, &mut ReadReport::default()).ok()?;
        let table = self.table.take()?;
        let ending = self.ending(&table, false, options).ok()?;
        ending.footer.is_none().then_some((table, self.text, ending.end))
    }

    /// Forgets the waiting text. What comes next has so many `lines` and `rows` above it.
    pub(super) fn jump(&mut self, lines: usize, rows: usize) {
        self.text = Text::Memory(Bytes::new());
        if let Some(table) = &mut self.table {
            table.lines_before = lines;
            table.rows_before = rows;
        }
    }

    pub(super) fn waiting_bytes(&self) -> usize {
        self.text.len()
    }

    pub(super) fn locate(&self, fault: Fault) -> Error {
        fault.into_error(&self.text, self.table.as_ref().map_or(0, |table| table.lines_before))
    }

    /// The rows so far, when more text follows. The last of them wait, and there may be none yet.
    pub(super) fn advance(
        &mut self,
        options: &ReadOptions,
        report: &mut ReadReport,
    ) -> Result<Option<Part>> {
        self.read_header(true, options, report)?;
        let Some(table) = &self.table else { return Ok(None) };
        let Ending { end, footer } = self.ending(table, true, options)?;
        let text = self.text.slice(0..footer.map_or(end, |footer| footer.start));
        let table = self.table.as_mut().expect("it was just read");
        let chunks = table.divide(&text, true, options, report)?;
        let Some(used) = chunks.last().map(|chunk| chunk.bytes.end) else { return Ok(None) };
        let keeps_totals = options.skip_footer.is_none();
        let window = Window { text: &text, chunks: &chunks, more: true, keeps_totals };
        let part = table.convert(&window, options, Numbers::AsArrays, report)?;
        table.lines_before += chunks.iter().map(|chunk| chunk.lines).sum::<usize>();
        self.text = self.text.slice(used..usize::MAX);
        Ok(Some(part))
    }

    /// All the rows that are left, at the end of the file.
    pub(super) fn finish(
        &mut self,
        options: &ReadOptions,
        numbers: Numbers,
        report: &mut ReadReport,
    ) -> Result<Part> {
        self.read_header(false, options, report)?;
        let table = self.table.as_ref().expect("a whole file has a layout, or an error");
        let Ending { end, footer } = self.ending(table, false, options)?;
        let convert =
            |table: &mut Table, end: usize, keeps_totals: bool, report: &mut ReadReport| {
                let text = self.text.slice(0..end);
                let chunks = table.divide(&text, false, options, report)?;
                let window = Window { text: &text, chunks: &chunks, more: false, keeps_totals };
                table.convert(&window, options, numbers, report)
            };
        if let Some(footer) = footer {
            // A label would turn its column into text, so the rows above are read first.
            let notes_before = report.checkpoint();
            let mut above = table.clone();
            let part = convert(&mut above, footer.start, true, report);
            let verdict =
                if part.is_ok() { footer.classify(&above.totals) } else { FooterKind::Data };
            let start = quote_truncated(footer.first_cell());
            if verdict == FooterKind::Totals {
                let message = format!(
                    "the end of the table, from {start} on, holds the sums or means of the columns, \
                     and was left out"
                );
                report.warn(Note::new(message).changed_by("skip_footer"));
                return part;
            }
            report.roll_back(notes_before);
            if verdict == FooterKind::Doubtful {
                let message = format!(
                    "the last row starts with {start}, and was read as data; skip it if it holds totals, \
                     and remove any subtotals"
                );
                report.warn(Note::new(message).changed_by("skip_footer"));
            }
        }
        convert(&mut table.clone(), end, false, report)
    }

    /// Takes the header off the text, unless `more` text is needed to tell where it ends.
    fn read_header(
        &mut self,
        more: bool,
        options: &ReadOptions,
        report: &mut ReadReport,
    ) -> Result<()> {
        let mut len = 4 * SAMPLE_BYTES;
        while self.table.is_none() {
            let head = self.text.slice(0..len);
            let is_all = head.len() == self.text.len();
            let bytes = self.checked_bytes(0..len)?;
            // A row past the limit is refused however the file goes on.
            let may_grow = !is_all && len <= 2 * MAX_ROW_BYTES;
            match sniff::layout(&bytes, may_grow || (is_all && more), options, report)? {
                Some(layout) => {
                    let lines_before = super::lines::count_lines(&bytes[..layout.body]);
                    self.text = self.text.slice(layout.body..usize::MAX);
                    self.table = Some(Table::new(layout, lines_before, options)?);
                }
                None if is_all => break,
                None => len *= 4,
            }
        }
        Ok(())
    }

    /// Bytes at either end of the text, which no chunk checks. The range may cut characters.
    fn checked_bytes(&self, range: Range<usize>) -> Result<Bytes> {
        let from = if range.start > 0 { next_line } else { |_: &[u8], at| at };
        let is_cut = range.end < self.text.len();
        let bytes = self.text.bytes(range).map_err(|cause| self.locate(cause.into()))?;
        let end = if is_cut { line_start(&bytes, bytes.len()) } else { bytes.len() };
        match simdutf8::basic::from_utf8(&bytes[from(&bytes, 0).min(end)..end]) {
            Ok(_) => Ok(bytes),
            Err(_) => Err(self.locate(Fault { at: 0, problem: Problem::NotUtf8 })),
        }
    }

    /// If `more` text follows, the last whole lines wait too, since they may turn out to be the footer.
    fn ending(&self, table: &Table, more: bool, options: &ReadOptions) -> Result<Ending> {
        let mut len = SAMPLE_BYTES;
        loop {
            let start = self.text.len().saturating_sub(len);
            let tail = self.checked_bytes(start..self.text.len())?;
            let end = data_end(&tail, more, options.skip_footer.unwrap_or(0), table);
            let footer = Footer::find(&tail[..end], table.syntax, table.first_is_always_filled);
            let mut footer = footer.filter(|_| options.skip_footer.is_none());
            // The tail's first line may be cut, so a whole line of data must follow it.
            let above = last_line(
                &tail[..footer.as_ref().map_or(end, |f| f.start)],
                table.syntax.delimiter,
            );
            if start == 0 || above.is_some_and(|line| line.start > 0) {
                footer.iter_mut().for_each(|footer| footer.start += start);
                return Ok(Ending { end: start + end, footer });
            }
            len *= 4;
        }
    }
}

fn data_end(text: &[u8], more: bool, footer: usize, table: &Table) -> usize {
    let mut end = if more { line_start(text, text.len()) } else { text.len() };
    for _ in 0..footer.saturating_add(more.into()) {
        let Some(line) = last_line(&text[..end], table.syntax.delimiter) else { return 0 };
        end = line.start;
    }
    last_line(&text[..end], table.syntax.delimiter).map_or(0, |line| next_line(text, line.end))
}
