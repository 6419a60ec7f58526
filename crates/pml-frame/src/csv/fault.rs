//! What can be wrong with a file's rows, and the advice for it.

use super::text::Text;
use crate::io::file::CHANGED;
use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS, MAX_ROW_BYTES};
use crate::{Error, ErrorKind};
use std::io;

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
    NotUtf8,
    Changed,
    Unreadable(io::ErrorKind),
}

/// The cause of the error for a file that was taken to be UTF-8, and has to be decoded after all.
#[derive(Debug)]
pub(super) struct NotUtf8;

impl std::fmt::Display for NotUtf8 {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the text is not valid UTF-8")
    }
}

impl std::error::Error for NotUtf8 {}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        let problem = match cause.kind() {
            io::ErrorKind::UnexpectedEof => Problem::Changed,
            kind => Problem::Unreadable(kind),
        };
        Self { at: 0, problem }
    }
}

impl Fault {
    pub(super) fn shifted(self, by: usize) -> Self {
        Self { at: self.at + by, ..self }
    }

    pub(super) fn into_error(self, text: &Text, lines_before: usize) -> Error {
        use ErrorKind::{Io, Limit, Parse};
        let rest = text.bytes(self.at..self.at + 4096).unwrap_or_default();
        let rest = String::from_utf8_lossy(&rest);
        let line = rest.lines().next().unwrap_or_default();
        let is_escaped = line.contains("\\\"");
        let quote_advice = match is_escaped {
            true => ESCAPE_ADVICE,
            false => "close it, or turn the option quoting off if quotes are plain text",
        };
        let (kind, message) = match self.problem {
            Problem::UnclosedQuote => (Parse, format!("a quote is never closed; {quote_advice}")),
            Problem::TextAfterQuote => {
                (Parse, format!("a quote is not closed where its cell ends; {quote_advice}"))
            }
            Problem::Ragged { found, expected } => {
                let advice = match found > expected {
                    true if is_escaped => ESCAPE_ADVICE,
                    true if has_single_quotes(line) => {
                        "if ' quotes its cells, set the option quote"
                    }
                    true if found == expected + 1 && lines_before + self.at <= 1 => {
                        "if each row starts with a name that the header lacks, set the option row_names"
                    }
                    true => "a cell may hold the separator without quotes",
                    false => "if rows leave out their last empty cells, set the option pad_rows",
                };
                let message = format!(
                    "the row has {found} cells, but the table has {expected}; {advice}; \
                     or see the options delimiter, skip_lines and skip_footer"
                );
                (Parse, message)
            }
            Problem::LongCell => {
                let limit = MAX_CELL_BYTES >> 20;
                (Limit, format!("a cell is longer than {limit} MiB, or a quote is never closed"))
            }
            Problem::LongRow => {
                (Limit, format!("a row is longer than {} MiB", MAX_ROW_BYTES >> 20))
            }
            Problem::WideRow => (Limit, format!("a row has more than {MAX_COLUMNS} columns")),
            Problem::NotUtf8 => return Error::new(Parse, NotUtf8.to_string()).caused_by(NotUtf8),
            Problem::Changed => return Error::new(Io, CHANGED),
            Problem::Unreadable(kind) => return Error::new(Io, format!("cannot read: {kind}")),
        };
        let line = lines_before + text.count_lines(self.at).unwrap_or(0) + 1;
        Error::new(kind, message).at_line(line as u64)
    }
}

const ESCAPE_ADVICE: &str = "if a backslash protects the quote after it, set the option escape";

/// Whether one `'` starts a cell and another ends one.
fn has_single_quotes(line: &str) -> bool {
    let cells = || line.split([',', ';', '\t', '|']).map(str::trim);
    cells().any(|cell| cell.starts_with('\'')) && cells().any(|cell| cell.ends_with('\''))
}
