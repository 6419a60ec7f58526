//! `pml export`.

use crate::console::{Console, warn};
use crate::model_folder::ModelFolder;
use crate::output::write_file;
use pml::{Pipeline, Result};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Export {
    /// The model folder
    model: PathBuf,
    /// onnx for the whole pipeline, or lightgbm for a text model of trees
    #[arg(long, value_name = "NAME")]
    format: String,
    /// The file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Of a model's several targets, the only one to export
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    /// The probability from which the positive class is predicted [default: as in training]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    threshold: Option<f64>,
}

impl Export {
    pub(crate) fn run(&self, console: &Console) -> Result<()> {
        let format = self.format.parse()?;
        let folder = ModelFolder::load(&self.model)?;
        let inputs = folder.inputs(&[]);
        let pipeline =
            self.target.iter().try_fold(folder.pipeline, |all, name| all.for_target(name))?;
        let pipeline = self.threshold.into_iter().try_fold(pipeline, Pipeline::with_threshold)?;
        write_file(&self.out, &inputs, || {
            let exported = pml_export::export(&pipeline, format)?;
            warn(exported.warnings);
            Ok(exported.bytes)
        })?;
        if self.out == Path::new("-") {
            return Ok(());
        }
        console.summarise(format_args!("Saved {}", self.out.display()))
    }
}
