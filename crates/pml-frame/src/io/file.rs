//! A regular file that several threads read at once.
//!
//! It is copied piece by piece and never mapped: another process may cut it short at any time, which
//! in a mapping would kill this one.

use crate::{Error, ErrorKind, Result};
use bytes::Bytes;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

/// A file as long as it was when it was opened. Each clone reads from a position of its own.
#[derive(Clone)]
pub(crate) struct SharedFile {
    file: Arc<File>,
    len: u64,
    modified: Option<SystemTime>,
    position: u64,
}

pub(crate) const CHANGED: &str =
    "the file changed while it was read; read it again once it is complete";

impl SharedFile {
    pub(crate) fn new(file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let modified = metadata.modified().ok();
        Ok(Self { file: Arc::new(file), len: metadata.len(), modified, position: 0 })
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// A reader that starts at `position`.
    pub(crate) fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }

    /// Fails with `UnexpectedEof` if the file has become too short.
    pub(crate) fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        let mut bytes = vec![0; range.end.min(self.len).saturating_sub(range.start) as usize];
        self.at(range.start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }

    /// Fails if the file was cut or written over. One that has grown is taken to be a log.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let Ok(now) = self.file.metadata() else { return Ok(()) };
        if now.len() < self.len || (now.len() == self.len && now.modified().ok() != self.modified) {
            return Err(Error::new(ErrorKind::Io, CHANGED));
        }
        Ok(())
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, self.position)?;
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, self.position)?;
        #[cfg(not(any(unix, windows)))]
        let read = {
            io::Seek::seek(&mut &*self.file, io::SeekFrom::Start(self.position))?;
            (&*self.file).read(buffer)?
        };
        self.position += read as u64;
        Ok(read)
    }
}

impl io::Seek for SharedFile {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        let position = match to {
            io::SeekFrom::Start(position) => Some(position),
            io::SeekFrom::End(by) => self.len.checked_add_signed(by),
            io::SeekFrom::Current(by) => self.position.checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

#[cfg(feature = "parquet")]
impl parquet::file::reader::Length for SharedFile {
    fn len(&self) -> u64 {
        self.len
    }
}

#[cfg(feature = "parquet")]
impl parquet::file::reader::ChunkReader for SharedFile {
    type T = io::BufReader<Self>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        // Only page headers are read this way, and they are short.
        Ok(io::BufReader::with_capacity(512, self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        match start.checked_add(length as u64).filter(|&end| end <= self.len) {
            Some(end) => Ok(self.read_range(start..end)?),
            None => Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()),
        }
    }
}
