//! A writer of the format that a file's name asks for.

use super::CsvWriter;
#[cfg(feature = "parquet")]
use super::ParquetWriter;
#[cfg(feature = "feather")]
use super::feather::FeatherWriter;
#[cfg(feature = "json")]
use super::json::JsonWriter;
use crate::io::{Format, Heading};
use crate::{Column, DataFrame, Error, ErrorKind, Result};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Writes the format that a name ends in: `.parquet`; `.arrow`, `.feather` or `.ipc`; `.jsonl` or
/// `.ndjson`; `.json` for an array; `.tsv`; and otherwise CSV.
#[derive(Debug)]
pub struct TableWriter<W: Write + Send> {
    writer: Writer<W>,
    name: PathBuf,
    spreadsheet: bool,
}

#[derive(Debug)]
enum Writer<W: Write + Send> {
    Csv(CsvWriter<W>),
    #[cfg(feature = "parquet")]
    Parquet(Box<ParquetWriter<W>>),
    #[cfg(feature = "feather")]
    Feather(Box<FeatherWriter<W>>),
    #[cfg(feature = "json")]
    Json(JsonWriter<W>),
}

const ENDINGS: [(&str, Format); 9] = [
    ("csv", Format::Csv),
    ("tsv", Format::Csv),
    ("parquet", Format::Parquet),
    ("arrow", Format::Feather),
    ("feather", Format::Feather),
    ("ipc", Format::Feather),
    ("json", Format::Json),
    ("jsonl", Format::Json),
    ("ndjson", Format::Json),
];

/// Those of formats that are only read.
const UNWRITTEN_ENDINGS: [&str; 8] = ["xlsx", "xls", "ods", "svm", "libsvm", "gz", "zst", "zip"];

fn format_of(name: &Path) -> (&'static str, Format) {
    let is_own = |(ending, _): &(&str, _)| {
        name.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
    };
    ENDINGS.into_iter().find(is_own).unwrap_or(ENDINGS[0])
}

/// The ending of the format that [`TableWriter`] writes for `name`.
pub fn written_ending(name: &Path) -> &'static str {
    format_of(name).0
}

impl<W: Write + Send> TableWriter<W> {
    /// For the file `name`, whose bytes go to `out`. See [`CsvWriter::with_spreadsheet`].
    ///
    /// # Errors
    /// If another format than CSV is asked for with `spreadsheet`, or in a build without it.
    pub fn new(name: impl Into<PathBuf>, out: W, spreadsheet: bool) -> Result<Self> {
        let name = name.into();
        let (ending, format) = format_of(&name);
        let writer = match format {
            Format::Csv => {
                let delimiter = if ending == "tsv" { '\t' } else { ',' };
                Writer::Csv(
                    CsvWriter::new(out).with_delimiter(delimiter).with_spreadsheet(spreadsheet),
                )
            }
            _ if spreadsheet => {
                return Err(Error::new(
                    ErrorKind::Setting,
                    format!("spreadsheet is for CSV, not .{ending}"),
                ));
            }
            #[cfg(feature = "parquet")]
            Format::Parquet => Writer::Parquet(Box::new(ParquetWriter::new(out))),
            #[cfg(feature = "feather")]
            Format::Feather => Writer::Feather(Box::new(FeatherWriter::new(out))),
            #[cfg(feature = "json")]
            Format::Json => Writer::Json(JsonWriter::new(out, ending == "json")),
            other => return Err(other.missing_feature().in_file(name)),
        };
        Ok(Self { writer, name, spreadsheet })
    }

    /// The name that it was given.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Appends the rows of `frame`.
    ///
    /// # Errors
    /// If its columns are not those of the first frame, or the output fails.
    pub fn write(&mut self, frame: &DataFrame) -> Result<()> {
        let written = match &mut self.writer {
            Writer::Csv(writer) => writer.write(frame),
            #[cfg(feature = "parquet")]
            Writer::Parquet(writer) => writer.write(frame),
            #[cfg(feature = "feather")]
            Writer::Feather(writer) => writer.write(frame),
            #[cfg(feature = "json")]
            Writer::Json(writer) => writer.write(frame),
        };
        written.map_err(|error| error.in_file(&self.name))
    }

    /// Appends rows of CSV that were read as text. They keep their delimiter, unless the name asks for
    /// tabs, and if they have their `lines`, every byte.
    pub(crate) fn copy(
        &mut self,
        frame: &DataFrame,
        lines: Option<&Column>,
        heading: &Heading,
    ) -> Result<()> {
        let written = match &mut self.writer {
            Writer::Csv(writer) => {
                if written_ending(&self.name) != "tsv" {
                    writer.set_delimiter(heading.delimiter);
                }
                match lines {
                    Some(lines) => writer.copy(frame, lines, heading),
                    None => writer.write(frame),
                }
            }
            #[cfg(any(feature = "feather", feature = "json", feature = "parquet"))]
            _ => Err(Error::new(
                ErrorKind::Setting,
                "a split keeps the cells of CSV as they are written, so it writes CSV and no other format",
            )),
        };
        written.map_err(|error| error.in_file(&self.name))
    }

    /// Completes the file, and returns a warning if its name misleads or a spreadsheet would run some of
    /// its cells.
    ///
    /// # Errors
    /// If the output fails.
    pub fn finish(self) -> Result<Option<String>> {
        let (formulas, finished) = match self.writer {
            Writer::Csv(writer) => (writer.formula_cells(), writer.finish().map(drop)),
            #[cfg(feature = "parquet")]
            Writer::Parquet(writer) => (0, writer.finish().map(drop)),
            #[cfg(feature = "feather")]
            Writer::Feather(writer) => (0, writer.finish()),
            #[cfg(feature = "json")]
            Writer::Json(writer) => (0, writer.finish()),
        };
        finished.map_err(|error| error.in_file(&self.name))?;
        let ending = self.name.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if UNWRITTEN_ENDINGS.contains(&ending.as_str()) {
            let name = self.name.display();
            return Ok(Some(format!("{name} is plain CSV, since PML does not write .{ending}")));
        }
        Ok((formulas > 0 && !self.spreadsheet).then(|| {
            format!(
                "{formulas} cells start like a spreadsheet formula; --spreadsheet neutralises them"
            )
        }))
    }
}
