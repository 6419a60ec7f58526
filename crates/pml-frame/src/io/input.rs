//! Opening a file, a pipe or bytes.

use super::ReadOptions;
use super::file::SharedFile;
use super::format::{Format, HEAD_BYTES};
use crate::limits::{MAX_INFLATION, MIN_INFLATED_BYTES};
use crate::{Error, ErrorKind, Result};
use bytes::{Buf, Bytes};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub(crate) enum Input {
    /// A regular file, which can be read out of order.
    File(SharedFile),
    Memory(Bytes),
    /// A pipe or an inflating file, and how much of it may be held in memory.
    Stream {
        reader: Box<dyn Read + Send>,
        limit: u64,
    },
}

#[cfg(any(feature = "feather", feature = "zip"))]
pub(crate) trait Seekable: Read + io::Seek + Send {}
#[cfg(any(feature = "feather", feature = "zip"))]
impl<T: Read + io::Seek + Send> Seekable for T {}

pub(crate) fn read_error(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot read: {cause}")).caused_by(cause)
}

pub(crate) fn out_of_memory() -> Error {
    let message = "there is not enough memory to hold the file; use fewer of its rows or columns";
    Error::new(ErrorKind::Limit, message)
}

impl Input {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Ok(Self::Stream { reader: Box::new(io::stdin()), limit: u64::MAX });
        }
        let file = File::open(path).map_err(|cause| Error::io("open", path, cause))?;
        Ok(match file.metadata().map_err(read_error)?.is_file() {
            true => Self::File(SharedFile::new(file).map_err(read_error)?),
            false => Self::Stream { reader: Box::new(file), limit: u64::MAX },
        })
    }

    /// The most bytes that the input may inflate to.
    pub(crate) fn inflation_limit(&self, options: &ReadOptions) -> u64 {
        // The size of a pipe is unknown, so it is given the room of a 64 MiB file.
        let by_size = self.len().unwrap_or(64 << 20).saturating_mul(MAX_INFLATION);
        options.max_inflated_bytes.unwrap_or(by_size.max(MIN_INFLATED_BYTES))
    }

    fn len(&self) -> Option<u64> {
        match self {
            Self::File(file) => Some(file.len()),
            Self::Memory(bytes) => Some(bytes.len() as u64),
            Self::Stream { .. } => None,
        }
    }

    /// The regular file behind the input, to ask afterwards whether it has changed.
    pub(crate) fn file(&self) -> Option<SharedFile> {
        match self {
            Self::File(file) => Some(file.clone()),
            _ => None,
        }
    }

    /// The input as it was, and what its first bytes say it is.
    pub(crate) fn identify(self, options: &ReadOptions) -> Result<(Self, Format)> {
        let (head, input) = match self {
            Self::File(file) => (read_up_to(&mut file.at(0), HEAD_BYTES as u64)?, Self::File(file)),
            Self::Memory(bytes) => {
                (bytes[..bytes.len().min(HEAD_BYTES)].to_vec(), Self::Memory(bytes))
            }
            Self::Stream { mut reader, limit } => {
                let head = read_up_to(&mut reader, HEAD_BYTES as u64)?;
                let reader = Box::new(Read::chain(io::Cursor::new(head.clone()), reader));
                (head, Self::Stream { reader, limit })
            }
        };
        Ok((input, Format::of(&head, options)?))
    }

    /// A pipe is read whole.
    #[cfg(any(feature = "feather", feature = "zip"))]
    pub(crate) fn into_seekable(self) -> Result<Box<dyn Seekable>> {
        Ok(match self {
            Self::File(file) => Box::new(file),
            other => Box::new(io::Cursor::new(other.into_bytes()?)),
        })
    }

    pub(crate) fn into_reader(self) -> Box<dyn Read + Send> {
        match self {
            Self::File(file) => Box::new(file),
            Self::Memory(bytes) => Box::new(bytes.reader()),
            Self::Stream { reader, .. } => reader,
        }
    }

    pub(crate) fn into_bytes(self) -> Result<Bytes> {
        match self {
            Self::Memory(bytes) => Ok(bytes),
            Self::File(mut file) => Ok(read_up_to(&mut file, u64::MAX)?.into()),
            Self::Stream { mut reader, limit } => {
                let bytes = read_up_to(&mut reader, limit.saturating_add(1))?;
                if bytes.len() as u64 > limit {
                    return Err(inflates_too_far(limit));
                }
                Ok(bytes.into())
            }
        }
    }
}

pub(crate) fn inflates_too_far(limit: u64) -> Error {
    let message = format!(
        "the file inflates to more than {limit} bytes; if that is right, raise max_inflated_bytes"
    );
    Error::new(ErrorKind::Limit, message)
}

/// Fewer than `most` bytes only at the end of the input.
pub(crate) fn read_up_to(reader: &mut impl Read, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve(most.min(1 << 16) as usize).map_err(|_| out_of_memory())?;
    match reader.take(most).read_to_end(&mut bytes) {
        Ok(_) => Ok(bytes),
        Err(cause) if cause.kind() == io::ErrorKind::OutOfMemory => Err(out_of_memory()),
        Err(cause) => Err(read_error(cause)),
    }
}
