//! Writing results.

use crate::console::warn;
use crate::draft::Draft;
use crate::settings::usage;
use pml::frame::{CsvWriter, DataFrame, ParquetWriter};
use pml::{Error, Result};
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

type Sink = Box<dyn Write + Send>;

enum Writer {
    Csv(CsvWriter<Sink>),
    Parquet(Box<ParquetWriter<Sink>>),
}

/// A table on its way to standard output or to a file. A file appears only once it is complete, so
/// a failure leaves an earlier one as it was.
pub(crate) struct Output {
    writer: Writer,
    name: PathBuf,
    draft: Option<Draft>,
    spreadsheet: bool,
}

impl Output {
    /// `inputs` are the files being read, which the output must not replace.
    pub(crate) fn open(path: Option<&Path>, spreadsheet: bool, inputs: &[PathBuf]) -> Result<Self> {
        let path = path.filter(|path| *path != Path::new("-"));
        let (sink, draft) = create(path, inputs)?;
        let writer = match path.map(ending).unwrap_or_default().to_str() {
            Some("parquet") if spreadsheet => {
                return Err(usage("--spreadsheet is for CSV, not Parquet"));
            }
            Some("parquet") => Writer::Parquet(Box::new(ParquetWriter::new(sink))),
            Some("tsv") => {
                Writer::Csv(CsvWriter::new(sink).with_delimiter('\t').with_spreadsheet(spreadsheet))
            }
            _ => Writer::Csv(CsvWriter::new(sink).with_spreadsheet(spreadsheet)),
        };
        Ok(Self {
            writer,
            name: path.unwrap_or("standard output".as_ref()).into(),
            draft,
            spreadsheet,
        })
    }

    /// Before any row: the delimiter of CSV, unless the file's name asks for tabs.
    pub(crate) fn with_default_delimiter(mut self, delimiter: char) -> Self {
        self.writer = match self.writer {
            Writer::Csv(writer) if ending(&self.name) != "tsv" => {
                Writer::Csv(writer.with_delimiter(delimiter))
            }
            writer => writer,
        };
        self
    }

    /// Appends rows.
    pub(crate) fn write(&mut self, frame: &DataFrame) -> Result<()> {
        let written = match &mut self.writer {
            Writer::Csv(writer) => writer.write(frame),
            Writer::Parquet(writer) => writer.write(frame),
        };
        written.map_err(|error| error.in_file(&self.name))
    }

    pub(crate) fn finish(self) -> Result<()> {
        let finished = match self.writer {
            Writer::Parquet(writer) => writer.finish(),
            Writer::Csv(writer) => {
                let risky =
                    Some(writer.formula_cells()).filter(|&cells| cells > 0 && !self.spreadsheet);
                warn(risky.map(|cells| format!("{cells} cells start like a spreadsheet formula; --spreadsheet neutralises them")));
                writer.finish()
            }
        };
        finished.map_err(|error| error.in_file(&self.name))?;
        publish(self.draft, &self.name)
    }
}

fn ending(path: &Path) -> OsString {
    path.extension().unwrap_or_default().to_ascii_lowercase()
}

pub(crate) fn is_parquet(path: &Path) -> bool {
    ending(path) == "parquet"
}

/// Writes what `make` gives, as [`Output`] writes a table. A bad `path` fails before `make` runs.
pub(crate) fn write_text(
    path: &Path,
    inputs: &[PathBuf],
    make: impl FnOnce() -> Result<String>,
) -> Result<()> {
    let (mut sink, draft) = create(Some(path).filter(|path| *path != Path::new("-")), inputs)?;
    let written = sink.write_all(make()?.as_bytes()).and_then(|()| sink.flush());
    written.map_err(|cause| Error::io("write", path, cause))?;
    publish(draft, path)
}

fn publish(draft: Option<Draft>, name: &Path) -> Result<()> {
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
