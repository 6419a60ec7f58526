//! A model, and rows whose target is known: what `eval` and `report` start from.

use crate::reading::{Reading, read};
use crate::settings::usage;
use pml::internal::labeled_read_options;
use pml::{Dataset, Pipeline, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct LabeledInput {
    /// The model folder
    pub(super) model: PathBuf,
    /// The rows to score, with their target
    #[arg(required = true)]
    pub(super) data: Vec<PathBuf>,
    /// The column that holds the truth [default: the one the model was trained on]
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    /// The column of row weights
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// Leave out the rows that have no target, which are otherwise an error
    #[arg(long)]
    drop_missing_target: bool,
    #[command(flatten)]
    reading: Reading,
}

impl LabeledInput {
    /// The rows, and the name of their target.
    pub(super) fn read(&self, pipeline: &Pipeline) -> Result<(Dataset, String)> {
        let target = self.target.as_deref().or(pipeline.target()).map(String::from);
        let target = target.ok_or_else(|| {
            usage("an imported model does not know its target; name it with --target")
        })?;
        let options = self.reading.options()?;
        let weight = self.weight.as_deref();
        let options = labeled_read_options(pipeline, &options, &target, weight);
        let mut data = read(&self.data, &options)?.with_label(&target)?;
        if self.drop_missing_target {
            data = data.drop_missing_target(&target)?;
        }
        if let Some(name) = weight {
            data = data.with_weight_column(name)?;
        }
        Ok((data, target))
    }
}
