//! Splitting text into records and cells.

use super::lines::count_lines;
use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS, MAX_ROW_BYTES};
use crate::parse::trim;
use crate::{Error, ErrorKind};
use memchr::{memchr, memchr3};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    pub(super) delimiter: u8,
    pub(super) quoting: bool,
}

/// A cell as it is written, with its quotes and padding.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Span {
    #[inline]
    pub(super) fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

/// A problem at a byte of the text. Lines are counted only when there is one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fault {
    pub(super) at: usize,
    pub(super) problem: Problem,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Problem {
    UnclosedQuote,
    TextAfterQuote,
    Ragged { found: usize, expected: usize },
    LongCell,
    LongRow,
    WideRow,
    Changed,
}

impl Fault {
    pub(super) fn shifted(self, by: usize) -> Self {
        Self { at: self.at + by, ..self }
    }

    pub(super) fn into_error(self, text: &[u8], lines_before: usize) -> Error {
        use ErrorKind::{Io, Limit, Parse};
        let quote_advice = "close it, or turn the option quoting off if quotes are plain text";
        let (kind, message) = match self.problem {
            Problem::UnclosedQuote => (Parse, format!("a quote is never closed; {quote_advice}")),
            Problem::TextAfterQuote => {
                (Parse, format!("a quote is not closed where its cell ends; {quote_advice}"))
            }
            Problem::Ragged { found, expected } => {
                let advice = "mend it, or see the options delimiter, skip_lines and skip_footer";
                (
                    Parse,
                    format!("the row has {found} cells, but the table has {expected}; {advice}"),
                )
            }
            Problem::LongCell => {
                let limit = MAX_CELL_BYTES >> 20;
                (Limit, format!("a cell is longer than {limit} MiB, or a quote is never closed"))
            }
            Problem::LongRow => {
                (Limit, format!("a row is longer than {} MiB", MAX_ROW_BYTES >> 20))
            }
            Problem::WideRow => (Limit, format!("a row has more than {MAX_COLUMNS} columns")),
            Problem::Changed => (Io, "the file changed while it was read".into()),
        };
        let line = lines_before + count_lines(&text[..self.at.min(text.len())]) + 1;
        Error::new(kind, message).at_line(line as u64)
    }
}

impl Syntax {
    fn ends_cell(self, byte: Option<&u8>) -> bool {
        byte.is_none_or(|&byte| byte == self.delimiter || matches!(byte, b'\n' | b'\r'))
    }

    /// Whether the quote at `at` has nothing but padding before it in its cell.
    pub(super) fn opens_cell(self, text: &[u8], at: usize) -> bool {
        let mut before = &text[..at];
        while !self.ends_cell(before.last()) {
            let ([rest @ .., b' ' | b'\t'] | [rest @ .., 0xc2, 0xa0]) = before else {
                return false;
            };
            before = rest;
        }
        true
    }

    fn closes_cell(self, text: &[u8], at: usize) -> bool {
        let mut after = &text[at + 1..];
        while !self.ends_cell(after.first()) {
            let ([b' ' | b'\t', rest @ ..] | [0xc2, 0xa0, rest @ ..]) = after else { return false };
            after = rest;
        }
        true
    }

    /// The quote that matches the one at `open`, passing over doubled ones.
    pub(super) fn closing_quote(self, text: &[u8], open: usize) -> Result<usize, Fault> {
        let (mut at, end) = (open + 1, text.len().min(open + MAX_CELL_BYTES));
        while let Some(found) = text.get(at..end).and_then(|rest| memchr(b'"', rest)) {
            if text.get(at + found + 1) != Some(&b'"') {
                return Ok(at + found);
            }
            at += found + 2;
        }
        let problem = if end == text.len() { Problem::UnclosedQuote } else { Problem::LongCell };
        Err(Fault { at: open, problem })
    }

    /// What is between a cell's quotes, if it is quoted.
    #[inline]
    fn unquote(self, trimmed: &str) -> Option<Cow<'_, str>> {
        let inner = trimmed.strip_prefix('"').filter(|_| self.quoting)?.strip_suffix('"')?;
        if !inner.contains('"') {
            return Some(inner.into());
        }
        let all_doubled = inner.split("\"\"").all(|between| !between.contains('"'));
        all_doubled.then(|| inner.replace("\"\"", "\"").into())
    }

    /// A cell without padding and quotes. Spaces inside the quotes stay.
    #[inline]
    pub(super) fn content(self, raw: &str) -> Cow<'_, str> {
        let trimmed = trim(raw);
        self.unquote(trimmed).unwrap_or(trimmed.into())
    }

    /// A cell without its quotes, and otherwise as it is written.
    pub(super) fn verbatim(self, raw: &str) -> Cow<'_, str> {
        self.unquote(trim(raw)).unwrap_or(raw.into())
    }
}

/// A bit for each of the 64 bytes from `start` that can end or quote a cell.
#[inline(always)]
fn special_bytes(text: &[u8], start: usize, delimiter: u8) -> u64 {
    let mut padded = [b'x'; 64];
    let block = text[start..].first_chunk::<64>().unwrap_or_else(|| {
        padded[..text.len() - start].copy_from_slice(&text[start..]);
        &padded
    });
    // The compiler vectorises this loop; one multiplication then gathers eight flags into a byte.
    let mut flags = [0_u8; 64];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from((byte == delimiter) | (byte == b'\n') | (byte == b'\r') | (byte == b'"'));
    }
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags
        .as_chunks()
        .0
        .iter()
        .enumerate()
        .fold(0, |bits, (at, eight)| bits | gather(eight) << (8 * at))
}

/// Walks the records of a text shorter than 4 GiB.
pub(super) struct Records<'a> {
    text: &'a [u8],
    syntax: Syntax,
    /// Where the next record starts.
    position: usize,
    /// The special bytes not yet visited among the 64 from `block`.
    pending: u64,
    block: usize,
}

impl<'a> Records<'a> {
    pub(super) fn new(text: &'a [u8], syntax: Syntax) -> Self {
        Self {
            text,
            syntax,
            position: 0,
            pending: special_bytes(text, 0, syntax.delimiter),
            block: 0,
        }
    }

    pub(super) fn position(&self) -> usize {
        self.position
    }

    pub(super) fn is_done(&self) -> bool {
        self.position >= self.text.len()
    }

    /// Appends the cells of the next record: at least one.
    #[inline]
    pub(super) fn read(&mut self, cells: &mut Vec<Span>) -> Result<(), Fault> {
        let Self { text, syntax, position: record, mut pending, mut block } = *self;
        let (first, mut start) = (cells.len(), record);
        let end = 'record: loop {
            while pending != 0 {
                let at = block + pending.trailing_zeros() as usize;
                pending &= pending - 1;
                let byte = text[at];
                if byte == syntax.delimiter {
                    cells.push(Span { start: start as u32, end: at as u32 });
                    start = at + 1;
                } else if byte == b'"' {
                    if syntax.quoting && syntax.opens_cell(text, at) {
                        let after = self.skip_quoted(at)?;
                        if after - block < 64 {
                            pending &= u64::MAX << (after - block);
                        } else {
                            (block, pending) =
                                (after, special_bytes(text, after, syntax.delimiter));
                        }
                    }
                } else if at >= record {
                    // Anything earlier is the LF of the CR LF that ended the record before.
                    break 'record at;
                }
            }
            if block + 64 >= text.len() {
                break text.len();
            }
            if cells.len() - first > MAX_COLUMNS {
                return Err(Fault { at: record, problem: Problem::WideRow });
            }
            block += 64;
            pending = special_bytes(text, block, syntax.delimiter);
        };
        cells.push(Span { start: start as u32, end: end as u32 });
        let too_long = |cell: &Span| (cell.end - cell.start) as usize > MAX_CELL_BYTES;
        if end - record > MAX_CELL_BYTES && cells[first..].iter().any(too_long) {
            return Err(Fault { at: record, problem: Problem::LongCell });
        }
        let line_end = if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        (self.position, self.pending, self.block) =
            (text.len().min(end + line_end), pending, block);
        Ok(())
    }

    /// The position after the quoted text that opens at `open`.
    ///
    /// `"Big" Jim` is a plain cell. But text after quotes that hid a separator or a line end means
    /// that a stray quote has paired up with a later one, and swallowed the cells between.
    fn skip_quoted(&self, open: usize) -> Result<usize, Fault> {
        let close = self.syntax.closing_quote(self.text, open)?;
        let hides_cells =
            || memchr3(self.syntax.delimiter, b'\n', b'\r', &self.text[open..close]).is_some();
        if !self.syntax.closes_cell(self.text, close) && hides_cells() {
            return Err(Fault { at: open, problem: Problem::TextAfterQuote });
        }
        Ok(close + 1)
    }
}
