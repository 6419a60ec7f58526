//! Checksums of files, and the fingerprint of a model.

use std::fmt;
use std::hash::Hasher;
use std::io::{self, Write};
use twox_hash::XxHash3_64;

/// Identifies a saved model by its content, and displays as 16 hexadecimal digits.
///
/// It tells models apart and detects damage. It is no defence against forgery.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(XxHash3_64::oneshot(bytes))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}

/// The length and checksum of whatever is written to it.
#[derive(Default)]
pub(crate) struct Digest {
    hasher: XxHash3_64,
    pub(crate) len: u64,
}

impl Digest {
    pub(crate) fn checksum(&self) -> Fingerprint {
        Fingerprint(self.hasher.finish())
    }
}

impl Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.hasher.write(bytes);
        self.len += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
