//! `pml report`.

use super::decision::Decision;
use super::labeled_input::LabeledInput;
use crate::console::{Console, warn};
use crate::model_folder::ModelFolder;
use crate::output::write_file;
use crate::reading::read;
use pml::internal::text::some_of;
use pml::internal::{labeled_read_options, report_target, with_optional_truth};
use pml::{Costs, Result};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Report {
    /// The model folder
    model: PathBuf,
    /// The rows to score; without their target, the page has no scores
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The HTML file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    decision: Decision,
    /// Draw each threshold's cost, given what a false positive and a false negative cost
    #[arg(long, value_name = "fp=1,fn=5")]
    cost: Option<String>,
    #[command(flatten)]
    input: LabeledInput,
}

/// A page gets passed around, so it names files without their folders.
fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

impl Report {
    pub(crate) fn run(&self, console: &Console) -> Result<()> {
        let folder = ModelFolder::load(&self.model)?;
        let pipeline = self.decision.apply(self.input.apply(folder.pipeline.clone())?)?;
        let costs: Option<Costs> = self.cost.as_deref().map(str::parse).transpose()?;
        write_file(&self.out, &folder.inputs(&self.data), || {
            let input = &self.input;
            let target = input.target(&pipeline)?;
            let mut options = labeled_read_options(
                &pipeline,
                &input.reading.options()?,
                target,
                input.weight.as_deref(),
            );
            if input.target.is_none() {
                options = with_optional_truth(&pipeline, options);
            }
            let data = read(&self.data, &options)?;
            let mut report = match report_target(&pipeline, &data, input.target.as_deref())? {
                Some(target) => {
                    pml_report::Report::new(&pipeline, &input.label(data, Some(target))?, target)?
                }
                None if !pipeline.targets().is_empty() => {
                    pml_report::Report::without_target(&pipeline, &input.label(data, None)?)?
                }
                None => pml_report::Report::without_target(&pipeline, &data)?,
            };
            if let Some(costs) = costs {
                report = report.with_costs(costs)?;
            }
            warn(report.warnings());
            let tables = some_of(self.data.iter().map(|path| last_part(path)));
            report.with_names(last_part(&self.model), tables).to_html()
        })?;
        if self.out == Path::new("-") {
            return Ok(());
        }
        console.summarise(format_args!("Saved {}", self.out.display()))
    }
}
