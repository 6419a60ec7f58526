//! Parquet that other tools read.

use super::{check_same_names, plain_batch, write_error};
use crate::{DataFrame, Error, ErrorKind, Result};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use std::fmt;
use std::io::Write;

/// A row group is buffered until it is this large, which bounds the writer's memory.
const ROW_GROUP_BYTES: usize = 64 << 20;
const SLICE_ROWS: usize = 1 << 16;

/// Writes frames as one Snappy-compressed Parquet file, which is complete only after
/// [`finish`](Self::finish).
///
/// Columns are written as 64-bit integers and floats, booleans, strings, dates, and timestamps in
/// microseconds. Times with offsets keep their zone if they have one, and are otherwise in UTC.
pub struct ParquetWriter<W: Write + Send> {
    /// The output, until the first frame gives the schema.
    out: Option<W>,
    open: Option<(ArrowWriter<W>, DataFrame)>,
}

fn failed(cause: ParquetError) -> Error {
    match cause {
        ParquetError::External(cause) => match cause.downcast() {
            Ok(cause) => write_error(*cause),
            Err(cause) => Error::new(ErrorKind::Io, format!("cannot write Parquet: {cause}")),
        },
        cause => {
            Error::new(ErrorKind::Data, format!("cannot write Parquet: {cause}")).caused_by(cause)
        }
    }
}

impl<W: Write + Send> ParquetWriter<W> {
    /// A writer that takes its columns and their types from the first frame.
    pub fn new(out: W) -> Self {
        Self { out: Some(out), open: None }
    }

    /// Appends the rows of `frame`, whose columns must match, or cast to, those of the first.
    ///
    /// # Errors
    /// If the columns differ, or the output fails.
    pub fn write(&mut self, frame: &DataFrame) -> Result<()> {
        if self.open.is_none() {
            let first = frame.head(0);
            let schema = plain_batch(&first, &first)?.schema();
            let properties =
                WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            // Only Arrow's own schema can name a zone.
            let has_zones = first.columns().iter().any(|column| column.zone_name().is_some());
            let options = ArrowWriterOptions::new()
                .with_properties(properties)
                .with_skip_arrow_metadata(!has_zones);
            if let Some(out) = self.out.take() {
                self.open = Some((
                    ArrowWriter::try_new_with_options(out, schema, options).map_err(failed)?,
                    first,
                ));
            }
        }
        let (writer, first) = self.open.as_mut().ok_or_else(not_open)?;
        check_same_names(first, frame)?;
        for start in (0..frame.rows()).step_by(SLICE_ROWS) {
            writer
                .write(&plain_batch(&frame.slice(start..start + SLICE_ROWS), first)?)
                .map_err(failed)?;
            if writer.memory_size() > ROW_GROUP_BYTES {
                writer.flush().map_err(failed)?;
            }
        }
        Ok(())
    }

    /// Writes the file's index, flushes the output and hands it back.
    ///
    /// # Errors
    /// If no frame was written, or the output fails.
    pub fn finish(self) -> Result<W> {
        let mut out = self.open.ok_or_else(not_open)?.0.into_inner().map_err(failed)?;
        out.flush().map_err(write_error)?;
        Ok(out)
    }
}

fn not_open() -> Error {
    Error::new(ErrorKind::Data, "no frame was written, so the Parquet file has no columns")
}

impl<W: Write + Send> fmt::Debug for ParquetWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetWriter").finish_non_exhaustive()
    }
}
