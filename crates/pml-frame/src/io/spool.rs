//! Bytes that are written first and read afterwards.

use super::input::inflates_too_far;
use crate::{Error, ErrorKind, Result};
use std::io::{self, BufWriter, Read, Seek, Write};
use tempfile::SpooledTempFile;

/// Past this, they move to a temporary file.
const MAX_HELD_BYTES: usize = 32 << 20;

pub(crate) struct Spool {
    file: BufWriter<SpooledTempFile>,
    len: u64,
    limit: u64,
}

fn failed(cause: io::Error) -> Error {
    let message = format!("cannot write to the temporary folder: {cause}; TMPDIR names another");
    Error::new(ErrorKind::Io, message).caused_by(cause)
}

impl Spool {
    pub(crate) fn new(limit: u64) -> Self {
        Self { file: BufWriter::new(SpooledTempFile::new(MAX_HELD_BYTES)), len: 0, limit }
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        if self.len > self.limit {
            return Err(inflates_too_far(self.limit));
        }
        self.file.write_all(bytes).map_err(failed)
    }

    pub(crate) fn into_reader(self) -> Result<Box<dyn Read + Send>> {
        let mut file = self.file.into_inner().map_err(|error| failed(error.into_error()))?;
        file.rewind().map_err(failed)?;
        Ok(Box::new(file))
    }
}
