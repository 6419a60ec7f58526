//! Rows whose target is known: what `eval`, `compare` and `report` read.

use crate::reading::{Reading, read};
use crate::settings::usage;
use pml::{Dataset, Pipeline, ReadOptions, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct LabeledInput {
    /// The column that holds the truth, or one of several targets [default: the one the model was trained on]
    #[arg(long, value_name = "COL")]
    pub(super) target: Option<String>,
    /// For a ranker, the column of queries [default: the one the model was trained with]
    #[arg(long, value_name = "COL")]
    query: Option<String>,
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
    /// `pipeline` with the queries that were named, or its part for the one of several targets.
    pub(super) fn apply(&self, mut pipeline: Pipeline) -> Result<Pipeline> {
        if let Some(target) = self.target.as_ref().filter(|_| !pipeline.targets().is_empty()) {
            pipeline = pipeline.for_target(target)?;
        }
        self.query.iter().try_fold(pipeline, Pipeline::with_query)
    }

    /// The name of the target of `pipeline`, unless it has several or needs none.
    pub(super) fn target<'a>(&'a self, pipeline: &'a Pipeline) -> Result<Option<&'a str>> {
        let needs_one = pipeline.targets().is_empty() && !pipeline.output_kind().is_unsupervised();
        match self.target.as_deref().or(pipeline.target()) {
            None if needs_one => {
                Err(usage("an imported model does not know its target; name it with --target"))
            }
            target => Ok(target),
        }
    }

    /// The rows, labelled with their `target`.
    pub(super) fn read(
        &self,
        paths: &[PathBuf],
        options: &ReadOptions,
        target: Option<&str>,
    ) -> Result<Dataset> {
        self.label(read(paths, options)?, target)
    }

    pub(super) fn label(&self, mut data: Dataset, target: Option<&str>) -> Result<Dataset> {
        if let Some(target) = target {
            data = data.with_label(target)?;
            if self.drop_missing_target {
                data = data.drop_missing_target(target)?;
            }
        }
        match &self.weight {
            Some(name) => data.with_weight_column(name),
            None => Ok(data),
        }
    }
}
