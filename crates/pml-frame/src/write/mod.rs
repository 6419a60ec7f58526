//! Writing frames, one after another, to any `Write`.

mod csv;
pub(crate) mod draft;
#[cfg(feature = "parquet")]
mod parquet;
mod table;

pub use csv::CsvWriter;
pub use draft::save_frames;
#[cfg(feature = "parquet")]
pub use parquet::ParquetWriter;
pub use table::TableWriter;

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
