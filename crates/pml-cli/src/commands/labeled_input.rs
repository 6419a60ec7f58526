//! Rows whose target is known: what `eval`, `compare` and `report` read.

use crate::reading::{Reading, read};
use crate::settings::usage;
use pml::{Dataset, ReadOptions, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct LabeledInput {
    /// The column that holds the truth [default: the one the model was trained on]
    #[arg(long, value_name = "COL")]
    pub(super) target: Option<String>,
    /// The column of row weights
    #[arg(long, value_name = "COL")]
    pub(super) weight: Option<String>,
    /// Leave out the rows that have no target, which are otherwise an error
    #[arg(long)]
    pub(super) drop_missing_target: bool,
    #[command(flatten)]
    pub(super) reading: Reading,
}

impl LabeledInput {
    /// The name of the target, for a model that was `trained_on` this one.
    pub(super) fn target<'a>(&'a self, trained_on: Option<&'a str>) -> Result<&'a str> {
        let target = self.target.as_deref().or(trained_on);
        target.ok_or_else(|| {
            usage("an imported model does not know its target; name it with --target")
        })
    }

    /// The rows, labelled with their `target`.
    pub(super) fn read(
        &self,
        paths: &[PathBuf],
        options: &ReadOptions,
        target: &str,
    ) -> Result<Dataset> {
        self.label(read(paths, options)?, target)
    }

    pub(super) fn label(&self, data: Dataset, target: &str) -> Result<Dataset> {
        let mut data = data.with_label(target)?;
        if self.drop_missing_target {
            data = data.drop_missing_target(target)?;
        }
        match &self.weight {
            Some(name) => data.with_weight_column(name),
            None => Ok(data),
        }
    }
}
