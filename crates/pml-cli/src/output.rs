//! Writing results.

use crate::console::warn;
use crate::draft::Draft;
use crate::settings::usage;
use pml::frame::{DataFrame, TableWriter};
use pml::{Error, Result};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

type Sink = Box<dyn Write + Send>;

/// A table on its way to standard output or to a file. A file appears only once it is complete, so
/// a failure leaves an earlier one as it was.
pub(crate) struct Output {
    pub(crate) writer: TableWriter<Sink>,
    pub(crate) draft: Option<Draft>,
}

impl Output {
    /// `inputs` are the files being read, which the output must not replace.
    pub(crate) fn open(path: Option<&Path>, spreadsheet: bool, inputs: &[PathBuf]) -> Result<Self> {
        let path = path.filter(|path| *path != Path::new("-"));
        let (sink, draft) = create(path, inputs)?;
        let name = path.unwrap_or("standard output".as_ref());
        Ok(Self { writer: TableWriter::new(name, sink, spreadsheet)?, draft })
    }

    /// Appends rows.
    pub(crate) fn write(&mut self, frame: &DataFrame) -> Result<()> {
        self.writer.write(frame)
    }

    pub(crate) fn finish(self) -> Result<()> {
        let name = self.writer.name().to_owned();
        warn(self.writer.finish()?);
        publish(self.draft, &name)
    }
}

/// Writes what `make` gives, as [`Output`] writes a table. A bad `path` fails before `make` runs.
pub(crate) fn write_file<T: AsRef<[u8]>>(
    path: &Path,
    inputs: &[PathBuf],
    make: impl FnOnce() -> Result<T>,
) -> Result<()> {
    let (mut sink, draft) = create(Some(path).filter(|path| *path != Path::new("-")), inputs)?;
    let written = sink.write_all(make()?.as_ref()).and_then(|()| sink.flush());
    written.map_err(|cause| Error::io("write", path, cause))?;
    publish(draft, path)
}

pub(crate) fn publish(draft: Option<Draft>, name: &Path) -> Result<()> {
    draft.map_or(Ok(()), Draft::publish).map_err(|cause| Error::io("write", name, cause))
}

fn create(path: Option<&Path>, inputs: &[PathBuf]) -> Result<(Sink, Option<Draft>)> {
    let Some(path) = path else { return Ok((Box::new(std::io::stdout()), None)) };
    let failed = |cause| Error::io("write", path, cause);
    let earlier = std::fs::metadata(path).ok();
    let place = path.canonicalize().unwrap_or(path.into());
    if earlier.as_ref().is_some_and(|found| !found.is_file()) {
        // A pipe or a device cannot be replaced, only written to.
        return Ok((Box::new(File::create(path).map_err(failed)?), None));
    }
    if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == place)) {
        return Err(usage("the output would replace an input; choose another name").in_file(path));
    }
    let draft = Draft::create(&place).map_err(failed)?;
    if let Some(earlier) = earlier {
        draft.file().set_permissions(earlier.permissions()).map_err(failed)?;
    }
    Ok((Box::new(draft.file()), Some(draft)))
}
