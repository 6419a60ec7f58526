//! The CSV reader.
//!
//! Bytes are decoded to UTF-8 (`decode`), the first rows give the layout (`sniff`), and the rest is
//! cut into chunks of whole records (`chunks`). Threads split those into cells (`records`) and parse
//! plain numbers straight into their final place (`cells`). Any other column is collected as
//! distinct strings and typed from all of them (`infer`). A stream does the same, window by window.

mod cells;
mod chunks;
mod decimal_separator;
mod decode;
mod fault;
mod header;
mod infer;
mod lines;
mod parser;
mod records;
mod sample;
mod slices;
mod sniff;
mod table;
mod text;
mod totals;

pub(crate) use slices::SlicedFile;

use crate::io::file::SharedFile;
use crate::io::input::{Input, read_error, read_up_to};
use crate::io::{Heading, Numbers, Part, PartStream, Position};
use crate::limits::MAX_ROW_BYTES;
use crate::{ReadOptions, ReadReport, Result};
use bytes::Bytes;
use decode::Decoder;
use fault::{Fault, NotUtf8, Problem};
use parser::Parser;
use std::error::Error as _;
use std::io::Read;
use text::Text;

/// Reads a whole file.
pub(crate) fn read(
    input: Input,
    options: &ReadOptions,
    numbers: Numbers,
    report: &mut ReadReport,
) -> Result<Part> {
    // The files under `/proc` claim to be empty.
    if let Some(file) = input.file().filter(|file| file.len() > 0)
        && let Some(part) = read_utf8_file(file, options, numbers, report)?
    {
        return Ok(part);
    }
    let bytes = input.into_bytes()?;
    let (mut decoder, start) = Decoder::new(&bytes, options, report)?;
    let text = match decoder.expects_utf8() && simdutf8::basic::from_utf8(&bytes).is_ok() {
        true => bytes.slice(start..),
        false => decoder.decode(&bytes[start..], true, report)?,
    };
    drop(bytes);
    Parser::new(Text::Memory(text)).finish(options, numbers, report)
}

/// Parses the file where it lies. `None` if it has another encoding.
fn read_utf8_file(
    file: SharedFile,
    options: &ReadOptions,
    numbers: Numbers,
    report: &mut ReadReport,
) -> Result<Option<Part>> {
    let notes_before = report.checkpoint();
    let (decoder, start) =
        Decoder::new(&file.read_range(0..256).map_err(read_error)?, options, report)?;
    let text = Text::File { range: start as u64..file.len(), file };
    if decoder.expects_utf8() {
        match Parser::new(text).finish(options, numbers, report) {
            Err(error) if error.source().is_some_and(|cause| cause.is::<NotUtf8>()) => {}
            part => return part.map(Some),
        }
    }
    report.roll_back(notes_before);
    Ok(None)
}

/// Reads a file a window at a time.
pub(crate) struct CsvStream {
    /// `None` once it has ended.
    reader: Option<Box<dyn Read + Send>>,
    /// `None` until the first bytes are read.
    decoder: Option<Decoder>,
    parser: Parser,
}

impl CsvStream {
    pub(crate) fn new(reader: Box<dyn Read + Send>) -> Self {
        Self {
            reader: Some(reader),
            decoder: None,
            parser: Parser::new(Text::Memory(Bytes::new())),
        }
    }

    /// The rows of a [`SlicedFile`] from `start` on.
    pub(crate) fn starting_at(
        file: &SharedFile,
        start: Position,
        options: &ReadOptions,
    ) -> Result<Self> {
        // The first rows settle the decimal mark and the date order for all.
        let mut stream = Self::new(Box::new(file.at(0)));
        stream.next_part(options, &mut ReadReport::default())?;
        stream.reader = Some(Box::new(file.at(start.offset)));
        stream.parser.jump(start.lines, start.rows);
        stream.decoder.iter_mut().for_each(|decoder| decoder.lines_before = start.lines);
        Ok(stream)
    }
}

impl PartStream for CsvStream {
    fn heading(&self) -> Option<Heading> {
        self.parser.heading()
    }

    fn next_part(
        &mut self,
        options: &ReadOptions,
        report: &mut ReadReport,
    ) -> Result<Option<Part>> {
        let mut wanted = options.batch_bytes();
        if self.decoder.is_none() {
            // Even in UTF-16 the first window then holds the sample that a whole file would give.
            wanted = wanted.max(4 * sample::SAMPLE_BYTES);
        }
        while let Some(reader) = &mut self.reader {
            let mut raw = read_up_to(reader, wanted as u64)?;
            let more = raw.len() == wanted;
            // Ending in ASCII, a window does not cut in two the character that decides its encoding.
            while more && raw.len() < wanted + 4 && !raw[raw.len() - 1].is_ascii() {
                match read_up_to(reader, 1)?[..] {
                    [byte] => raw.push(byte),
                    _ => break,
                }
            }
            let (decoder, start) = match &mut self.decoder {
                Some(decoder) => (decoder, 0),
                None => {
                    let (decoder, start) = Decoder::new(&raw, options, report)?;
                    (self.decoder.insert(decoder), start)
                }
            };
            self.parser.append(decoder.decode(&raw[start..], !more, report)?);
            if !more {
                self.reader = None;
                return self.parser.finish(options, Numbers::AsArrays, report).map(Some);
            }
            if let Some(part) = self.parser.advance(options, report)? {
                return Ok(Some(part));
            }
            if self.parser.waiting_bytes() > 2 * MAX_ROW_BYTES + options.batch_bytes() {
                return Err(self.parser.locate(Fault { at: 0, problem: Problem::LongRow }));
            }
            // Doubling keeps the work linear however long a row is.
            wanted = wanted.max(self.parser.waiting_bytes().min(MAX_ROW_BYTES / 4));
        }
        Ok(None)
    }
}
