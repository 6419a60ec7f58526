//! Telling by its first bytes what a file holds.

use super::ReadOptions;
use crate::{Error, ErrorKind, Result};

/// How many of them it takes.
pub(super) const HEAD_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Csv,
    Parquet,
    Feather,
    Json,
    LibSvm,
    Excel,
    Gzip,
    Zstd,
    /// An archive, or a workbook that is one.
    Zip,
}

impl Format {
    pub(super) fn of(head: &[u8], options: &ReadOptions) -> Result<Self> {
        let refused = |message| Err(Error::new(ErrorKind::Parse, message));
        Ok(match head {
            [b'P', b'A', b'R', b'1', 0 | 0x15 | 0x16 | 0x19, ..] => Self::Parquet,
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => {
                Self::Feather
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Excel,
            [0x1f, 0x8b, ..] => Self::Gzip,
            // The second is a frame to skip, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0xfd, b'7', b'z', b'X', b'Z', ..] | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
                return refused("only gzip, zstd and zip are unpacked; unpack this file first");
            }
            [b'F', b'E', b'A', b'1', 0, 0, 0, 0, ..] => {
                return refused("this is version 1 of Feather; write it as version 2");
            }
            _ if options.delimiter.is_some() => Self::Csv,
            _ if is_json(head) => Self::Json,
            _ if is_libsvm(head) => Self::LibSvm,
            _ => Self::Csv,
        })
    }

    /// The error of a build without this format.
    pub(crate) fn missing_feature(self) -> Error {
        let (what, feature) = match self {
            Self::Parquet => ("a Parquet file", "parquet"),
            Self::Feather => ("an Arrow IPC (Feather) file", "feather"),
            Self::Json => ("JSON", "json"),
            Self::LibSvm => ("a LibSVM file", "libsvm"),
            Self::Excel => ("an Excel or OpenDocument workbook", "excel"),
            Self::Zstd => ("compressed with zstd", "zstd"),
            Self::Zip => ("an Excel workbook or a zip archive", "excel` or `zip"),
            Self::Csv | Self::Gzip => unreachable!("every build reads {self:?}"),
        };
        let message = format!("this is {what}, and this build lacks the feature `{feature}`");
        Error::new(ErrorKind::Setting, message)
    }
}

fn is_json(head: &[u8]) -> bool {
    // This also passes over a byte-order mark, and the zeros of UTF-16.
    let marks = Vec::from_iter(head.iter().copied().filter(u8::is_ascii_graphic));
    match marks[..] {
        [b'{', b'"' | b'}', ..] | [b'[', b'{', ..] | [b'[', b']'] => true,
        [b'[', b'[', ..] => marks.windows(3).any(|three| three == b"],["),
        _ => false,
    }
}

/// Whether the first line that has more than a label goes on with pairs such as `7:0.5`.
fn is_libsvm(head: &[u8]) -> bool {
    let is_cut = head.len() == HEAD_BYTES;
    let last_space = head.iter().rposition(u8::is_ascii_whitespace).filter(|_| is_cut);
    let text = String::from_utf8_lossy(&head[..last_space.unwrap_or(head.len())]);
    let is_label = |word: &str| word.split(',').all(|label| label.parse::<f64>().is_ok());
    let is_pair = |(key, _): (&str, &str)| key == "qid" || key.parse::<u64>().is_ok();
    for line in text.trim_start_matches('\u{feff}').lines() {
        let mut words = line.split('#').next().unwrap_or_default().split_ascii_whitespace();
        if !words.next().is_none_or(is_label) {
            return false;
        }
        if let Some(first) = words.next() {
            return words.chain([first]).all(|word| word.split_once(':').is_some_and(is_pair));
        }
    }
    false
}
