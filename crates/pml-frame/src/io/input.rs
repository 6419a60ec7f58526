//! Opening a file, a pipe or bytes, and telling by its first bytes what it holds.

use super::ReadOptions;
use super::file::SharedFile;
use crate::limits::{MAX_INFLATION, MIN_INFLATED_BYTES};
use crate::{Error, ErrorKind, Result};
use bytes::{Buf, Bytes};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const MAGIC_BYTES: usize = 8;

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

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Text,
    Parquet,
}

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

    /// The input with any gzip taken off, and its format.
    pub(crate) fn identify(self, options: &ReadOptions) -> Result<(Self, Format)> {
        let (mut input, mut magic) = self.peek()?;
        if magic.starts_with(&[0x1f, 0x8b]) {
            // The size of a pipe is unknown, so it is given the room of a 64 MiB file.
            let by_size = input.len().unwrap_or(64 << 20).saturating_mul(MAX_INFLATION);
            let limit = options.max_inflated_bytes.unwrap_or(by_size.max(MIN_INFLATED_BYTES));
            let reader = Box::new(flate2::read::MultiGzDecoder::new(input.into_reader()));
            (input, magic) = Self::Stream { reader, limit }.peek()?;
        }
        let export = "open it and choose Save As, CSV UTF-8";
        let refusal = match magic.as_slice() {
            [b'P', b'A', b'R', b'1', 0 | 0x15 | 0x16 | 0x19, ..] => {
                return Ok((input, Format::Parquet));
            }
            [b'P', b'K', 3, 4, ..] => {
                format!("this is an Excel workbook or a zip archive; {export}, or unpack it")
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => format!("this is an Excel workbook; {export}"),
            [0x28, 0xb5, 0x2f, 0xfd, ..]
            | [0xfd, b'7', b'z', b'X', b'Z', ..]
            | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..]
            | [0x1f, 0x8b, ..] => {
                "only one layer of gzip is unpacked; unpack this file first".into()
            }
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0] => {
                "this is an Arrow IPC (Feather) file; write it as Parquet".into()
            }
            [b'{', b'"', ..] | [b'[', b'{', ..] | [b'[' | b'{', b'\n' | b'\r', ..] => {
                "this is JSON; write it as CSV or Parquet".into()
            }
            _ => return Ok((input, Format::Text)),
        };
        Err(Error::new(ErrorKind::Parse, refusal))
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

    fn peek(self) -> Result<(Self, Vec<u8>)> {
        match self {
            Self::File(file) => {
                let magic = read_up_to(&mut file.at(0), MAGIC_BYTES as u64)?;
                Ok((Self::File(file), magic))
            }
            Self::Memory(bytes) => {
                let magic = bytes[..bytes.len().min(MAGIC_BYTES)].to_vec();
                Ok((Self::Memory(bytes), magic))
            }
            Self::Stream { mut reader, limit } => {
                let magic = read_up_to(&mut reader, MAGIC_BYTES as u64)?;
                let reader = Box::new(Read::chain(io::Cursor::new(magic.clone()), reader));
                Ok((Self::Stream { reader, limit }, magic))
            }
        }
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
