//! Counting the rows in a slice of a file, without reading what lies before it.
//!
//! A slice is taken to start outside quotes. That holds if all before it have whole records.

use super::decode::Decoder;
use super::parser::Parser;
use super::table::Table;
use super::text::Text;
use crate::io::file::SharedFile;
use crate::{ReadOptions, ReadReport};
use std::ops::Range;

/// A UTF-8 file whose header has been read.
pub(crate) struct SlicedFile {
    table: Table,
    body: Text,
    /// Where the body starts in the file.
    body_offset: u64,
    /// Where the rows end in the body.
    end: usize,
}

/// Whole records.
pub(crate) struct Slice {
    /// Where they start in the file.
    pub(crate) offset: u64,
    pub(crate) rows: usize,
    /// With the header's, if it is the first.
    pub(crate) lines: usize,
}

impl SlicedFile {
    /// `None` if the file can only be read from its start.
    pub(crate) fn open(file: SharedFile, options: &ReadOptions) -> Option<Self> {
        let head = file.read_range(0..256).ok()?;
        let (decoder, start) = Decoder::new(&head, options, &mut ReadReport::default()).ok()?;
        let len = file.len();
        let text =
            decoder.expects_utf8().then_some(Text::File { range: start as u64..len, file })?;
        let (table, body, end) = Parser::new(text).into_body(options)?;
        Some(Self { table, body_offset: len - body.len() as u64, body, end })
    }

    /// The lines that start within these `bytes` of the body, unless they are irregular.
    pub(crate) fn count(&self, bytes: Range<usize>, options: &ReadOptions) -> Option<Slice> {
        let line_from = |at: usize| match at {
            0 => Some(0),
            _ => Some(self.body.next_line(at - 1).ok()?.min(self.end)),
        };
        let start = line_from(bytes.start)?;
        let (rows, lines) =
            self.table.count(&self.body.slice(start..line_from(bytes.end)?), options)?;
        let header = if bytes.start == 0 { self.table.lines_before } else { 0 };
        Some(Slice { offset: self.body_offset + start as u64, rows, lines: header + lines })
    }
}
