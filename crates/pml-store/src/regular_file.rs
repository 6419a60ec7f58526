//! Opening and reading a file, with errors that name it.

use crate::tensor_writer::buffer;
use pml_model::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

/// A regular file and its length. Opening a pipe could block for ever.
pub(crate) fn open(path: &Path) -> Result<(File, u64)> {
    let failed = |cause| Error::io("read", path, cause);
    if !fs::metadata(path).map_err(failed)?.is_file() {
        return Err(Error::new(ErrorKind::Io, "cannot read: not a regular file").in_file(path));
    }
    let file = File::open(path).map_err(failed)?;
    let len = file.metadata().map_err(failed)?.len();
    Ok((file, len))
}

/// The next `len` bytes, or fewer where the file ends.
pub(crate) fn read(file: &File, len: u64, path: &Path) -> Result<Vec<u8>> {
    let room = usize::try_from(len).unwrap_or(usize::MAX);
    let mut bytes = buffer(room).map_err(|error| error.in_file(path))?;
    file.take(len).read_to_end(&mut bytes).map_err(|cause| Error::io("read", path, cause))?;
    Ok(bytes)
}
