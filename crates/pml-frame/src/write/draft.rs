//! Files that appear only once they are complete.

use super::TableWriter;
use crate::{DataFrame, Error, ErrorKind, Result};
use std::fs::File;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub(crate) struct Draft<'a> {
    name: &'a Path,
    file: NamedTempFile,
}

impl<'a> Draft<'a> {
    pub(crate) fn create(name: &'a Path) -> Result<Self> {
        let place = resolved(name);
        let folder = place.parent().unwrap_or(&place);
        let made = tempfile::Builder::new().make_in(folder, |path| File::create_new(path));
        Ok(Self { name, file: made.map_err(|cause| Error::io("write", name, cause))? })
    }

    pub(crate) fn writer(&self, spreadsheet: bool) -> Result<TableWriter<&File>> {
        TableWriter::new(self.name, self.file.as_file(), spreadsheet)
    }

    pub(crate) fn publish(self) -> Result<()> {
        let published = self.file.persist(resolved(self.name));
        published.map(drop).map_err(|failed| Error::io("write", self.name, failed.error))
    }
}

/// Writes `frames` to the file `name` as [`TableWriter`] does, and returns its warning.
///
/// # Errors
/// If the file is one of `inputs` or cannot be written, or that of a frame.
pub fn save_frames(
    name: &Path,
    inputs: &[PathBuf],
    spreadsheet: bool,
    frames: impl Iterator<Item = Result<DataFrame>>,
) -> Result<Option<String>> {
    check_not_input(name, inputs)?;
    let draft = Draft::create(name)?;
    let mut writer = draft.writer(spreadsheet)?;
    for frame in frames {
        writer.write(&frame?)?;
    }
    let warning = writer.finish()?;
    draft.publish()?;
    Ok(warning)
}

pub(crate) fn check_not_input(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let place = resolved(output);
    let Some(input) = inputs.iter().find(|input| resolved(input) == place) else { return Ok(()) };
    let message = "the output would replace an input; choose another name";
    Err(Error::new(ErrorKind::Setting, message).in_file(input))
}

/// The place of a file that may not exist yet.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let in_folder = || {
        Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path.into())
}
