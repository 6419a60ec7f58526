//! `pml report`.

use super::labeled_input::LabeledInput;
use crate::console::{Console, warn};
use crate::model_folder::ModelFolder;
use crate::output::write_text;
use pml::Result;
use pml::internal::text::some_of;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Report {
    /// The HTML file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    input: LabeledInput,
}

/// A page gets passed around, so it names files without their folders.
fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

impl Report {
    pub(crate) fn run(&self, console: &Console) -> Result<()> {
        let LabeledInput { model, data: tables, .. } = &self.input;
        let folder = ModelFolder::load(model)?;
        write_text(&self.out, &folder.inputs(tables), || {
            let (data, target) = self.input.read(&folder.pipeline)?;
            let report = pml_report::Report::new(&folder.pipeline, &data, &target)?;
            warn(report.warnings());
            let tables = some_of(tables.iter().map(|path| last_part(path)));
            report.with_names(last_part(model), tables).to_html()
        })?;
        if self.out == Path::new("-") {
            return Ok(());
        }
        console.summarise(format_args!("Saved {}", self.out.display()))
    }
}
