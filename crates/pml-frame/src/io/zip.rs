//! Zip archives, which hold one table or are a workbook.

use super::Spool;
use super::input::{Seekable, inflates_too_far, read_error, read_up_to};
use crate::{Error, ErrorKind, Result};
use std::io::Read;
use zip::ZipArchive;

/// Each kind of workbook has one of these.
const WORKBOOK_PARTS: [&str; 2] = ["[Content_Types].xml", "META-INF/manifest.xml"];

pub(super) enum Contents {
    /// The archive itself.
    Workbook(Box<dyn Read + Send>),
    File(Box<dyn Read + Send>),
}

fn unreadable(cause: zip::result::ZipError) -> Error {
    Error::new(
        ErrorKind::Parse,
        format!("the zip archive or Excel workbook cannot be read: {cause}"),
    )
}

pub(super) fn open(file: Box<dyn Seekable>, limit: u64) -> Result<Contents> {
    let mut archive = ZipArchive::new(file).map_err(unreadable)?;
    let mut inflated_bytes = 0_u64;
    let mut tables = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(unreadable)?;
        // The crate refuses an entry that outgrows this size.
        inflated_bytes = inflated_bytes.saturating_add(entry.size());
        let name = entry.name().map_err(unreadable)?;
        // macOS adds files of its own.
        let is_hidden =
            |part: &str| part == "__MACOSX" || part.starts_with("._") || part == ".DS_Store";
        if entry.is_file() && !name.split('/').any(is_hidden) {
            tables.push((index, name.into_owned()));
        }
    }
    if inflated_bytes > limit {
        return Err(inflates_too_far(limit));
    }
    if WORKBOOK_PARTS.iter().any(|part| archive.index_for_name(part).is_some()) {
        let mut file = archive.into_inner();
        file.rewind().map_err(read_error)?;
        return Ok(Contents::Workbook(Box::new(file)));
    }
    let [(index, _)] = tables[..] else {
        let names: Vec<&String> = tables.iter().take(3).map(|(_, name)| name).collect();
        let message = format!(
            "the archive must hold one file, and has {}, such as {names:?}; unpack it first",
            tables.len()
        );
        return Err(Error::new(ErrorKind::Parse, message));
    };
    let mut entry = archive.by_index(index).map_err(unreadable)?;
    let mut spool = Spool::new(limit);
    loop {
        match &read_up_to(&mut entry, 1 << 20)?[..] {
            [] => return spool.into_reader().map(Contents::File),
            piece => spool.write(piece)?,
        }
    }
}
