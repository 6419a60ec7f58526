//! Arrow IPC files, which Feather files are.

use super::{plain_batch, write_error};
use crate::column::arrow_error;
use crate::{DataFrame, Error, ErrorKind, Result};
use arrow_ipc::writer::FileWriter;
use arrow_schema::ArrowError;
use std::fmt;
use std::io::{BufWriter, Write};

pub(super) struct FeatherWriter<W: Write> {
    /// The output, until the first frame gives the schema.
    out: Option<W>,
    open: Option<(FileWriter<BufWriter<W>>, DataFrame)>,
}

fn failed(cause: ArrowError) -> Error {
    match cause {
        ArrowError::IoError(_, cause) => write_error(cause),
        cause => arrow_error(cause),
    }
}

fn not_open() -> Error {
    Error::new(ErrorKind::Data, "no frame was written, so the Arrow file has no columns")
}

impl<W: Write> FeatherWriter<W> {
    pub(super) fn new(out: W) -> Self {
        Self { out: Some(out), open: None }
    }

    pub(super) fn write(&mut self, frame: &DataFrame) -> Result<()> {
        if let Some(out) = self.out.take() {
            let first = frame.head(0);
            let schema = plain_batch(&first, &first)?.schema();
            self.open = Some((FileWriter::try_new_buffered(out, &schema).map_err(failed)?, first));
        }
        let (writer, first) = self.open.as_mut().ok_or_else(not_open)?;
        writer.write(&plain_batch(frame, first)?).map_err(failed)
    }

    pub(super) fn finish(self) -> Result<()> {
        let mut out = self.open.ok_or_else(not_open)?.0.into_inner().map_err(failed)?;
        out.flush().map_err(write_error)
    }
}

impl<W: Write> fmt::Debug for FeatherWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FeatherWriter").finish_non_exhaustive()
    }
}
