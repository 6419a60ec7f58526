//! Lines, which may end in LF, CR LF or CR.

use memchr::{memchr_iter, memchr2, memrchr2};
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
pub(super) fn is_blank(line: &[u8], delimiter: u8) -> bool {
    let filler = |c: char| c == char::from(delimiter) || c.is_whitespace() || c == '\x1a';
    !line.first().is_some_and(u8::is_ascii_alphanumeric)
        && std::str::from_utf8(line).is_ok_and(|line| line.chars().all(filler))
}

/// The last line of `text` that is not blank, without its line end.
pub(super) fn last_line(text: &[u8], delimiter: u8) -> Option<Range<usize>> {
    let mut end = text.len();
    loop {
        let start = line_start(text, end);
        if !is_blank(&text[start..end], delimiter) {
            return Some(start..end);
        }
        end = start.checked_sub(1)?;
    }
}

/// Whether a line that does not fit the table is a remark: a comment, the row count of a database's
/// shell, or a Markdown fence. Unless the file `has_comments` above its header, `#12` is data.
pub(super) fn is_remark(line: &str, has_comments: bool) -> bool {
    let line = line.trim();
    let is_comment = |rest: &str| has_comments || rest.is_empty() || rest.starts_with([' ', '#']);
    let is_row_count = |words: &str| {
        let (count, rest) = words.split_once(' ').unwrap_or_default();
        count.parse::<u64>().is_ok()
            && ["row)", "rows)", "row affected)", "rows affected)"].contains(&rest)
    };
    line.strip_prefix('#').is_some_and(is_comment)
        || line.strip_prefix('(').is_some_and(is_row_count)
        || line == "```"
}
