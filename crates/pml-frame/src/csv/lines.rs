//! Lines, which may end in LF, CR LF or CR, and their division into chunks of whole records.

use super::records::{Fault, Problem, Syntax};
use crate::limits::MAX_ROW_BYTES;
use memchr::{memchr, memchr_iter, memchr2, memrchr2};
use pml_tensor::internal::map;
use std::ops::Range;

/// The number of line ends.
pub(super) fn count_lines(text: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', text).count() + lone_returns.count()
}

/// Where the line after the one that holds `at` starts.
pub(super) fn next_line(text: &[u8], at: usize) -> usize {
    match text.get(at..).and_then(|rest| memchr2(b'\n', b'\r', rest)) {
        Some(found) if text[at + found..].starts_with(b"\r\n") => at + found + 2,
        Some(found) => at + found + 1,
        None => text.len(),
    }
}

/// Where the line that runs up to `end` starts.
pub(super) fn line_start(text: &[u8], end: usize) -> usize {
    memrchr2(b'\n', b'\r', &text[..end]).map_or(0, |found| found + 1)
}

/// Whether a line holds nothing but separators, white space, and the end-of-file mark of DOS.
pub(super) fn is_blank(line: &[u8], syntax: Syntax) -> bool {
    let filler = |c: char| c == char::from(syntax.delimiter) || c.is_whitespace() || c == '\x1a';
    !line.first().is_some_and(u8::is_ascii_alphanumeric)
        && std::str::from_utf8(line).is_ok_and(|line| line.chars().all(filler))
}

/// The last line of `text` that is not blank, without its line end.
pub(super) fn last_line(text: &[u8], syntax: Syntax) -> Option<Range<usize>> {
    let mut end = text.len();
    loop {
        let start = line_start(text, end);
        if !is_blank(&text[start..end], syntax) {
            return Some(start..end);
        }
        end = start.checked_sub(1)?;
    }
}

/// Whole records.
#[derive(Clone, Debug)]
pub(super) struct Chunk {
    pub(super) bytes: Range<usize>,
    /// No fewer than the records. Blank lines and quoted line breaks make it more.
    pub(super) lines: usize,
}

/// The chunk from `start`, which is outside quotes, to the first record end at or after `end`.
fn scan(
    text: &[u8],
    Range { start, mut end }: Range<usize>,
    syntax: Syntax,
) -> Result<Chunk, Fault> {
    let mut at = start;
    while let Some(quote) = memchr(b'"', &text[at..end]).filter(|_| syntax.quoting) {
        at += quote + 1;
        if syntax.opens_cell(text, at - 1) {
            at = syntax.closing_quote(text, at - 1)? + 1;
            end = if at >= end { next_line(text, at) } else { end };
        }
    }
    let unfinished = !matches!(text[end - 1], b'\n' | b'\r');
    Ok(Chunk { bytes: start..end, lines: count_lines(&text[start..end]) + usize::from(unfinished) })
}

/// Cuts `text` into chunks of about `size` bytes. If `more` text follows, a last chunk with a quote
/// that is still open is left for later.
///
/// Each piece is scanned in parallel as if it began outside quotes. Where its predecessor proves
/// otherwise, it is scanned again from the true boundary.
pub(super) fn chunks(
    text: &[u8],
    size: usize,
    syntax: Syntax,
    more: bool,
) -> Result<Vec<Chunk>, Fault> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let end = next_line(text, start + size - 1);
        pieces.push(start..end);
        start = end;
    }
    let guesses = map(text.len() > 1 << 18, &pieces, |piece| scan(text, piece.clone(), syntax));
    let (mut chunks, mut start) = (Vec::new(), 0);
    for (piece, guess) in pieces.into_iter().zip(guesses) {
        if piece.end <= start {
            continue;
        }
        let chunk =
            match if piece.start == start { guess } else { scan(text, start..piece.end, syntax) } {
                Err(Fault { problem: Problem::UnclosedQuote, .. }) if more => break,
                chunk => chunk?,
            };
        if chunk.bytes.len() > size + MAX_ROW_BYTES {
            return Err(Fault { at: start + size, problem: Problem::LongRow });
        }
        start = chunk.bytes.end;
        chunks.push(chunk);
    }
    Ok(chunks)
}
