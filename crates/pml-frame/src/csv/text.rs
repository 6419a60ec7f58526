//! The text of a table, in memory or still in its file.

use super::lines::{count_lines, next_line};
use crate::io::file::SharedFile;
use bytes::Bytes;
use std::io;
use std::ops::Range;

/// UTF-8, as far as it has been checked. A large file is read a chunk at a time, so that its text is
/// parsed while it is in the cache and never held whole.
#[derive(Clone)]
pub(super) enum Text {
    Memory(Bytes),
    File { file: SharedFile, range: Range<u64> },
}

impl Text {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Memory(bytes) => bytes.len(),
            Self::File { range, .. } => (range.end - range.start) as usize,
        }
    }

    /// A part of the text. The range is cut to fit.
    pub(super) fn slice(&self, part: Range<usize>) -> Self {
        let end = part.end.min(self.len());
        let start = part.start.min(end);
        match self {
            Self::Memory(bytes) => Self::Memory(bytes.slice(start..end)),
            Self::File { file, range } => {
                let range = range.start + start as u64..range.start + end as u64;
                Self::File { file: file.clone(), range }
            }
        }
    }

    /// The bytes of a part. The range is cut to fit.
    pub(super) fn bytes(&self, part: Range<usize>) -> io::Result<Bytes> {
        match self.slice(part) {
            Self::Memory(bytes) => Ok(bytes),
            Self::File { file, range } => file.read_range(range),
        }
    }

    /// Where the line after the one that holds `at` starts.
    pub(super) fn next_line(&self, mut at: usize) -> io::Result<usize> {
        const PROBE_BYTES: usize = 4096;
        while at < self.len() {
            // One byte more, to see a whole CR LF.
            let probe = self.bytes(at..at + PROBE_BYTES + 1)?;
            match next_line(&probe, 0) {
                found if found <= PROBE_BYTES => return Ok(at + found),
                _ if probe[PROBE_BYTES - 1..] == *b"\r\n" => return Ok(at + PROBE_BYTES + 1),
                _ => at += PROBE_BYTES,
            }
        }
        Ok(self.len())
    }

    /// The number of line ends before `end`.
    pub(super) fn count_lines(&self, end: usize) -> io::Result<usize> {
        let end = end.min(self.len());
        let mut lines = 0;
        let mut start = 0;
        while start < end {
            let next = self.next_line(start + (1 << 20))?.min(end);
            lines += count_lines(&self.bytes(start..next)?);
            start = next;
        }
        Ok(lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_line_end_at_the_edge_of_a_probe() {
        for len in 4093..4099 {
            for end in ["\n", "\r", "\r\n"] {
                let text = Text::Memory(format!("{}{end}next", "x".repeat(len)).into());
                assert_eq!(text.next_line(0).unwrap(), len + end.len());
            }
        }
    }
}
