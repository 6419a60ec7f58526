//! The evidence for a file's decimal mark.

use super::infer::Reading;
use crate::parse::number::formatted;
use crate::value::quote_truncated;
use crate::{Column, Error, ErrorKind, Note, ReadOptions, ReadReport, Result};

#[derive(Clone)]
pub(super) struct DecimalEvidence {
    pub(super) stated: Option<u8>,
    delimiter: u8,
    /// Whether some column can only be read with a decimal dot.
    dot: bool,
    /// Whether some column can only be read with a decimal comma.
    comma: bool,
}

impl DecimalEvidence {
    pub(super) fn new(options: &ReadOptions, delimiter: u8, sample: &[Vec<String>]) -> Self {
        let stated = options.decimal.map(|mark| mark as u8);
        let mut marks = Self { stated, delimiter, dot: false, comma: false };
        for cells in sample {
            let reads = |mark| cells.iter().all(|cell| formatted(cell, mark).is_some());
            match (reads(b'.'), reads(b',')) {
                (true, false) => marks.dot = true,
                (false, true) => marks.comma = true,
                _ => {}
            }
        }
        marks
    }

    pub(super) fn record(&mut self, mark: u8) {
        *if mark == b'.' { &mut self.dot } else { &mut self.comma } = true;
    }

    fn settled(&self) -> Option<u8> {
        self.stated.or((self.dot != self.comma).then_some(if self.dot { b'.' } else { b',' }))
    }

    /// The mark with which plain numbers are parsed at once. Between commas, a bare `1.234` has a
    /// decimal dot whatever the quoted cells hold.
    pub(super) fn for_plain_numbers(&self) -> Option<u8> {
        self.stated.or((self.delimiter == b',').then_some(b'.')).or(self.settled())
    }

    pub(super) fn resolve(
        &self,
        reading: Reading,
        name: &str,
        report: &mut ReadReport,
    ) -> Result<Column> {
        let ([dot, comma], cell, row) = match reading {
            Reading::Settled(column) => return Ok(column),
            Reading::EitherMark { dot_and_comma, cell, row } => (*dot_and_comma, cell, row),
        };
        // Semicolons are what the countries with decimal commas use, so they suggest nothing.
        let customary = self.delimiter == b',' || (self.delimiter != b';' && cell.contains('.'));
        let doubt =
            format!("{} may have a decimal mark or a thousands separator", quote_truncated(&cell));
        match self.settled() {
            Some(b'.') => dot,
            Some(_) => comma,
            None if customary && !self.comma => {
                let message = format!("{doubt}; the decimal mark was taken to be a dot");
                report.warn(Note::new(message).in_column(name).changed_by("decimal"));
                dot
            }
            None => {
                let message =
                    format!("{doubt}, and the file does not settle it; set the option decimal");
                Err(Error::new(ErrorKind::Parse, message).in_column(name).at_row(row))
            }
        }
    }

    pub(super) fn describe(&self, report: &mut ReadReport) {
        let note = |message| Note::new(message).changed_by("decimal");
        match (self.dot, self.comma) {
            _ if self.stated.is_some() => {}
            (true, true) => {
                report.warn(note("some columns have decimal dots, and others decimal commas"))
            }
            (false, true) if self.delimiter == b',' => {
                report.warn(note("quoted cells such as \"1,5\" were read as decimal numbers"));
            }
            (false, true) => report.guess(note("the decimal mark is a comma")),
            (true, false) => report.guess(note("the decimal mark is a dot")),
            (false, false) => {}
        }
    }
}
