//! Splitting text into records and cells.

use super::fault::{Fault, Problem};
use crate::ReadOptions;
use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use crate::parse::trim;
use memchr::{memchr2, memchr3};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    pub(super) delimiter: u8,
    pub(super) quote: Option<u8>,
    /// Protects a quote or itself inside a quoted cell. Doubling a quote always does.
    pub(super) escape: Option<u8>,
    /// Whether a run of delimiters counts as one, as in columns that are lined up with spaces.
    pub(super) is_aligned: bool,
}

/// A cell as it is written, with its quotes and padding.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Span {
    /// From the first of a row's `cells` to the last that was written.
    pub(super) fn around(cells: &[Self]) -> Self {
        Self { start: cells[0].start, end: cells.iter().map(|cell| cell.end).max().unwrap_or(0) }
    }

    #[inline]
    pub(super) fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

impl Syntax {
    pub(super) fn new(delimiter: u8, options: &ReadOptions) -> Self {
        let quote = options.quote.unwrap_or('"');
        let escape = options.escape.filter(|&escape| escape != quote);
        Self {
            delimiter,
            quote: (options.quoting != Some(false)).then_some(quote as u8),
            escape: escape.map(|escape| escape as u8),
            is_aligned: false,
        }
    }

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

    pub(super) fn closes_cell(self, text: &[u8], at: usize) -> bool {
        let mut after = &text[at + 1..];
        while !self.ends_cell(after.first()) {
            let ([b' ' | b'\t', rest @ ..] | [0xc2, 0xa0, rest @ ..]) = after else { return false };
            after = rest;
        }
        true
    }

    /// The quote that matches the one at `open`, passing over doubled and escaped ones.
    pub(super) fn closing_quote(self, text: &[u8], open: usize) -> Result<usize, Fault> {
        let quote = text[open];
        let escape = self.escape.unwrap_or(quote);
        let end = text.len().min(open + MAX_CELL_BYTES);
        let mut at = open + 1;
        while let Some(found) = text.get(at..end).and_then(|rest| memchr2(quote, escape, rest)) {
            at += found;
            if text[at] == quote && text.get(at + 1) != Some(&quote) {
                return Ok(at);
            }
            at += 2;
        }
        let problem = if end == text.len() { Problem::UnclosedQuote } else { Problem::LongCell };
        Err(Fault { at: open, problem })
    }

    /// What is between a cell's quotes, if it is quoted.
    #[inline]
    fn unquote(self, trimmed: &str) -> Option<Cow<'_, str>> {
        let quote = char::from(self.quote?);
        let inner = trimmed.strip_prefix(quote)?.strip_suffix(quote)?;
        let escape = self.escape.map_or(quote, char::from);
        if !inner.bytes().any(|byte| byte == quote as u8 || byte == escape as u8) {
            return Some(inner.into());
        }
        let mut content = String::with_capacity(inner.len());
        let mut chars = inner.chars().peekable();
        while let Some(c) = chars.next() {
            content.push(match c {
                _ if c == quote => chars.next_if_eq(&quote)?,
                _ if c == escape => {
                    chars.next_if(|&next| next == quote || next == escape).unwrap_or(c)
                }
                _ => c,
            });
        }
        Some(content.into())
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
fn special_bytes(text: &[u8], start: usize, syntax: Syntax) -> u64 {
    let delimiter = syntax.delimiter;
    let quote = syntax.quote.unwrap_or(delimiter);
    let mut padded = [b'x'; 64];
    let block = text[start..].first_chunk::<64>().unwrap_or_else(|| {
        padded[..text.len() - start].copy_from_slice(&text[start..]);
        &padded
    });
    // The compiler vectorises this loop; one multiplication then gathers eight flags into a byte.
    let mut flags = [0_u8; 64];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from((byte == delimiter) | (byte == b'\n') | (byte == b'\r') | (byte == quote));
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
        Self { text, syntax, position: 0, pending: special_bytes(text, 0, syntax), block: 0 }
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
        let first = cells.len();
        let mut start = record;
        let end = 'record: loop {
            while pending != 0 {
                let at = block + pending.trailing_zeros() as usize;
                pending &= pending - 1;
                let byte = text[at];
                if byte == syntax.delimiter {
                    cells.push(Span { start: start as u32, end: at as u32 });
                    start = at + 1;
                } else if Some(byte) == syntax.quote {
                    if syntax.opens_cell(text, at) {
                        let after = self.skip_quoted(at)?;
                        if after - block < 64 {
                            pending &= u64::MAX << (after - block);
                        } else {
                            (block, pending) = (after, special_bytes(text, after, syntax));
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
            pending = special_bytes(text, block, syntax);
        };
        cells.push(Span { start: start as u32, end: end as u32 });
        if syntax.is_aligned {
            drop_padding(cells, first);
        }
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

/// Drops the empty cells from `first` on, which lie between the spaces of a run. One cell stays.
fn drop_padding(cells: &mut Vec<Span>, first: usize) {
    let mut kept = first;
    for at in first..cells.len() {
        if cells[at].start < cells[at].end {
            cells[kept] = cells[at];
            kept += 1;
        }
    }
    cells.truncate(kept.max(first + 1));
}
