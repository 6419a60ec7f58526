//! Cutting text into chunks of whole records, which threads can then parse apart.

use super::fault::{Fault, Problem};
use super::lines::{count_lines, next_line};
use super::records::Syntax;
use super::text::Text;
use crate::limits::MAX_ROW_BYTES;
use memchr::{memchr, memmem};
use pml_tensor::internal::parallel;
use std::ops::Range;

/// Whole records.
#[derive(Clone, Debug, Default)]
pub(super) struct Chunk {
    pub(super) bytes: Range<usize>,
    /// No fewer than the records. Blank lines and quoted line breaks make it more.
    pub(super) lines: usize,
    /// Whether a backslash stands before a quote.
    pub(super) may_have_escapes: bool,
    /// Whether a cell goes on after its closing quote.
    pub(super) has_loose_quotes: bool,
}

/// The chunk from the start of `text`, which is outside quotes, to the first record end at or after
/// `end`.
fn scan(text: &[u8], mut end: usize, syntax: Syntax) -> Result<Chunk, Fault> {
    let mut chunk = Chunk::default();
    let mut at = 0;
    while let Some(found) = syntax.quote.and_then(|quote| memchr(quote, &text[at..end])) {
        at += found + 1;
        if syntax.opens_cell(text, at - 1) {
            let close = syntax.closing_quote(text, at - 1)?;
            chunk.has_loose_quotes |= !syntax.closes_cell(text, close);
            at = close + 1;
            if at >= end {
                end = next_line(text, at);
            }
        }
    }
    if let Some(quote) = syntax.quote.filter(|_| at > 0) {
        chunk.may_have_escapes = memmem::find(&text[..end], &[b'\\', quote]).is_some();
    }
    let is_unfinished = !matches!(text[end - 1], b'\n' | b'\r');
    let lines = count_lines(&text[..end]) + usize::from(is_unfinished);
    Ok(Chunk { bytes: 0..end, lines, ..chunk })
}

/// [`scan`] for a `piece` of whole lines, reading on for as long as a quote stays open.
fn scan_piece(text: &Text, piece: Range<usize>, syntax: Syntax) -> Result<Chunk, Fault> {
    let mut end = piece.end;
    loop {
        if end - piece.start > 2 * MAX_ROW_BYTES {
            return Err(Fault { at: piece.start, problem: Problem::LongRow });
        }
        match scan(&text.bytes(piece.start..end)?, piece.len(), syntax) {
            Ok(chunk) => {
                return Ok(Chunk { bytes: piece.start..piece.start + chunk.bytes.end, ..chunk });
            }
            Err(Fault { problem: Problem::UnclosedQuote, .. }) if end < text.len() => {
                end = text.next_line(end + (end - piece.start))?;
            }
            Err(fault) => return Err(fault.shifted(piece.start)),
        }
    }
}

/// Cuts `text` into chunks of about `size` bytes. If `more` text follows, a last chunk with a quote
/// that is still open is left for later.
///
/// Each piece is scanned in parallel as if it began outside quotes. Where its predecessor proves
/// otherwise, it is scanned again from the true boundary.
pub(super) fn divide(
    text: &Text,
    size: usize,
    syntax: Syntax,
    more: bool,
) -> Result<Vec<Chunk>, Fault> {
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = text.next_line(start + size - 1)?;
        pieces.push(start..end);
        start = end;
    }
    let guesses = parallel::map(text.len() > 1 << 18, &pieces, |piece| {
        scan_piece(text, piece.clone(), syntax)
    });
    let mut chunks = Vec::new();
    let mut start = 0;
    for (piece, guess) in pieces.into_iter().zip(guesses) {
        if piece.end <= start {
            continue;
        }
        let scanned =
            if piece.start == start { guess } else { scan_piece(text, start..piece.end, syntax) };
        let chunk = match scanned {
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
