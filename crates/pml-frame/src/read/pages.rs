//! A check of the sizes in Parquet page headers.
//!
//! The decoder reserves what a header claims before it can notice damage, and a refused allocation
//! aborts the process. It does not expose the headers, so their Thrift encoding is read here.

use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::ChunkReader;
use std::io::{self, Read};

const MAX_NESTING: usize = 8;
const DICTIONARY_HEADER: i64 = 7;

/// What a page header says, in bytes and dictionary entries.
#[derive(Default)]
struct Claims {
    uncompressed: u64,
    compressed: u64,
    entries: u64,
}

/// Thrift's compact protocol, as far as page headers use it.
struct Compact<R> {
    input: R,
    consumed: u64,
}

impl<R: Read> Compact<R> {
    fn byte(&mut self) -> Option<u8> {
        let mut byte = [0];
        self.input.read_exact(&mut byte).ok()?;
        self.consumed += 1;
        Some(byte[0])
    }

    fn unsigned(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn signed(&mut self) -> Option<i64> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    fn skip(&mut self, bytes: u64) -> Option<()> {
        let skipped = io::copy(&mut self.input.by_ref().take(bytes), &mut io::sink()).ok()?;
        self.consumed += skipped;
        (skipped == bytes).then_some(())
    }

    /// Reads a struct that lies `depth` levels down, in the field `parent`.
    fn fields(&mut self, depth: usize, parent: i64, claims: &mut Claims) -> Option<()> {
        let mut field = 0_i64;
        loop {
            let head = self.byte()?;
            field = match head >> 4 {
                _ if head == 0 => return Some(()),
                0 => self.signed()?,
                step => field.checked_add(step.into())?,
            };
            // The types are: booleans, a byte, integers, a double, bytes, and a struct.
            match head & 0xf {
                1 | 2 => {}
                3 => self.skip(1)?,
                4..=6 => match (depth, parent, field, self.signed()?) {
                    (0, _, 2, size) => claims.uncompressed = size.try_into().ok()?,
                    (0, _, 3, size) => claims.compressed = size.try_into().ok()?,
                    (1, DICTIONARY_HEADER, 1, count) => claims.entries = count.try_into().ok()?,
                    _ => {}
                },
                7 => self.skip(8)?,
                8 => self.unsigned().and_then(|len| self.skip(len))?,
                12 if depth < MAX_NESTING => self.fields(depth + 1, field, claims)?,
                _ => return None,
            }
        }
    }
}

/// Whether the pages of `chunk` lie inside the file, and claim no more than its index does.
pub(super) fn sizes_are_sound(file: &impl ChunkReader, chunk: &ColumnChunkMetaData) -> bool {
    let walk = || {
        let first = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
        let mut at = u64::try_from(first).ok()?;
        let end = at
            .checked_add(chunk.compressed_size().try_into().ok()?)
            .filter(|&end| end <= file.len())?;
        // Writers disagree a little on what the total covers, and small claims do no harm.
        let most = u64::try_from(chunk.uncompressed_size()).ok()?.max(16 << 20);
        while at < end {
            let mut header = Compact { input: file.get_read(at).ok()?, consumed: 0 };
            let mut claims = Claims::default();
            header.fields(0, 0, &mut claims)?;
            at = (at + header.consumed)
                .checked_add(claims.compressed)
                .filter(|&next| next <= end)?;
            if claims.uncompressed > most || claims.entries > claims.uncompressed.max(2) {
                return None;
            }
        }
        Some(())
    };
    walk().is_some()
}
