//! Writing frames, one after another, to any `Write`.

mod csv;
pub(crate) mod draft;
#[cfg(feature = "feather")]
mod feather;
#[cfg(feature = "json")]
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod table;

pub use csv::CsvWriter;
pub use draft::save_frames;
#[cfg(feature = "parquet")]
pub use parquet::ParquetWriter;
pub use table::{TableWriter, written_ending};

use crate::{DataFrame, Error, ErrorKind, Result};

/// Keeps the cause as the error's source, where a caller can recognise a closed pipe.
fn write_error(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write: {cause}")).caused_by(cause)
}

fn check_same_names(first: &DataFrame, next: &DataFrame) -> Result<()> {
    if first.names() == next.names() {
        return Ok(());
    }
    let message = format!("the columns {:?} cannot follow {:?}", next.names(), first.names());
    Err(Error::new(ErrorKind::Shape, message))
}

/// The rows of `frame` in the plain Arrow types of the `first` one, with NaN as null.
#[cfg(any(feature = "feather", feature = "parquet"))]
fn plain_batch(frame: &DataFrame, first: &DataFrame) -> Result<arrow_array::RecordBatch> {
    use crate::{Column, ColumnType};
    use arrow_array::{cast::AsArray, types::TimestampMicrosecondType};
    check_same_names(first, frame)?;
    let array = |(column, like): (&Column, &Column)| {
        column.check_usable()?;
        let of = like.column_type();
        let column = column.cast(of)?;
        if of == ColumnType::Timestamp {
            let times = column.to_plain_array().as_primitive::<TimestampMicrosecondType>().clone();
            return Ok(std::sync::Arc::new(times.with_timezone_opt(like.zone_name())) as _);
        }
        Ok(match of == ColumnType::Float && column.null_count() > 0 {
            true => Column::of("", of, column.values()).to_array(),
            false => column.to_plain_array(),
        })
    };
    let arrays = frame.columns().iter().zip(first.columns()).map(array);
    crate::arrow60::batch_of(frame, arrays.collect::<Result<_>>()?)
}
