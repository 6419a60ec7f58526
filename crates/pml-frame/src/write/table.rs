//! A writer of the format that a file's name asks for.

use super::CsvWriter;
#[cfg(feature = "parquet")]
use super::ParquetWriter;
use crate::io::Heading;
use crate::{Column, DataFrame, Error, ErrorKind, Result};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Writes Parquet for a name that ends in `.parquet`, cells between tabs for `.tsv`, and otherwise CSV.
#[derive(Debug)]
pub struct TableWriter<W: Write + Send> {
    format: Format<W>,
    name: PathBuf,
    spreadsheet: bool,
}

#[derive(Debug)]
enum Format<W: Write + Send> {
    Csv(CsvWriter<W>),
    #[cfg(feature = "parquet")]
    Parquet(Box<ParquetWriter<W>>),
}

fn ends_in(name: &Path, ending: &str) -> bool {
    name.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

impl<W: Write + Send> TableWriter<W> {
    /// For the file `name`, whose bytes go to `out`. See [`CsvWriter::with_spreadsheet`].
    ///
    /// # Errors
    /// If Parquet is asked for with `spreadsheet`, or in a build without it.
    pub fn new(name: impl Into<PathBuf>, out: W, spreadsheet: bool) -> Result<Self> {
        let name = name.into();
        let format = match ends_in(&name, "parquet") {
            false => {
                let delimiter = if ends_in(&name, "tsv") { '\t' } else { ',' };
                Format::Csv(
                    CsvWriter::new(out).with_delimiter(delimiter).with_spreadsheet(spreadsheet),
                )
            }
            true if spreadsheet => {
                return Err(Error::new(ErrorKind::Setting, "spreadsheet is for CSV, not Parquet"));
            }
            #[cfg(feature = "parquet")]
            true => Format::Parquet(Box::new(ParquetWriter::new(out))),
            #[cfg(not(feature = "parquet"))]
            true => return Err(crate::io::no_parquet().in_file(name)),
        };
        Ok(Self { format, name, spreadsheet })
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
        let written = match &mut self.format {
            Format::Csv(writer) => writer.write(frame),
            #[cfg(feature = "parquet")]
            Format::Parquet(writer) => writer.write(frame),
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
        let written = match &mut self.format {
            Format::Csv(writer) => {
                if !ends_in(&self.name, "tsv") {
                    writer.set_delimiter(heading.delimiter);
                }
                match lines {
                    Some(lines) => writer.copy(frame, lines, heading),
                    None => writer.write(frame),
                }
            }
            #[cfg(feature = "parquet")]
            Format::Parquet(_) => Err(Error::new(
                ErrorKind::Setting,
                "a split keeps the cells of CSV as they are written, so it writes CSV, not Parquet",
            )),
        };
        written.map_err(|error| error.in_file(&self.name))
    }

    /// Completes the file, and returns a warning if a spreadsheet would run some of its cells.
    ///
    /// # Errors
    /// If the output fails.
    pub fn finish(self) -> Result<Option<String>> {
        let (formulas, finished) = match self.format {
            Format::Csv(writer) => (writer.formula_cells(), writer.finish()),
            #[cfg(feature = "parquet")]
            Format::Parquet(writer) => (0, writer.finish()),
        };
        finished.map_err(|error| error.in_file(&self.name))?;
        Ok((formulas > 0 && !self.spreadsheet).then(|| {
            format!(
                "{formulas} cells start like a spreadsheet formula; --spreadsheet neutralises them"
            )
        }))
    }
}
