//! Taking the compression off an input.

use super::input::Input;
use super::{Format, ReadOptions};
use crate::{Error, ErrorKind, Result};
use std::io::Read;

impl Input {
    /// The input with any compression taken off, and its format.
    pub(crate) fn unpack(self, options: &ReadOptions) -> Result<(Self, Format)> {
        let limit = self.inflation_limit(options);
        let (input, format) = self.identify(options)?;
        let reader: Box<dyn Read + Send> = match format {
            Format::Gzip => Box::new(flate2::read::MultiGzDecoder::new(input.into_reader())),
            #[cfg(feature = "zstd")]
            Format::Zstd => {
                Box::new(zstd::Decoder::new(input.into_reader()).map_err(super::input::read_error)?)
            }
            #[cfg(feature = "zip")]
            Format::Zip => match super::zip::open(input.into_seekable()?, limit)? {
                super::zip::Contents::Workbook(reader) => {
                    return Ok((Self::Stream { reader, limit: u64::MAX }, Format::Excel));
                }
                super::zip::Contents::File(reader) => reader,
            },
            _ => return Ok((input, format)),
        };
        match (Self::Stream { reader, limit }).identify(options)? {
            (_, Format::Gzip | Format::Zstd | Format::Zip) => {
                let message = "only one layer of compression is unpacked; unpack this file first";
                Err(Error::new(ErrorKind::Parse, message))
            }
            found => Ok(found),
        }
    }
}
