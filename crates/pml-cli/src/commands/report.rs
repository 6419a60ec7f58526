//! `pml report`.

use super::train_summary::model_facts;
use super::truth::Truth;
use crate::console::{Console, warn};
use crate::output::{inputs, write_text};
use crate::report::Study;
use crate::text::some_of;
use pml::Result;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Report {
    /// The HTML file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    truth: Truth,
}

/// A page gets passed around, so it names files without their folders.
fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

impl Report {
    pub(crate) fn run(&self, console: &Console) -> Result<()> {
        let Truth { model, data: tables, .. } = &self.truth;
        write_text(&self.out, &inputs(model, tables), || {
            let (pipeline, data, target) = self.truth.load()?;
            let study = Study::new(&pipeline, &data, &target)?;
            warn(study.predictions().tolerated());
            warn(study.baseline_warning());
            let tables = some_of(tables.iter().map(|path| last_part(path)));
            study.page(&last_part(model), &tables, model_facts(&pipeline).rows())
        })?;
        if self.out == Path::new("-") {
            return Ok(());
        }
        console.summarise(format_args!("Saved {}", self.out.display()))
    }
}
