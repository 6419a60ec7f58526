//! `pml predict` and `pml explain`, which stream a result for each row.

use super::decision::Decision;
use crate::console::warn;
use crate::model_folder::ModelFolder;
use crate::output::Output;
use crate::reading::Reading;
use crate::settings::usage;
use pml::{Pipeline, ReadOptions, Result, ScoredBatches};
use std::path::PathBuf;

#[derive(clap::Args)]
struct Stream {
    /// The model folder
    model: PathBuf,
    /// The rows to score
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The file to write: CSV, .tsv or .parquet [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// A column to copy to the output, such as an id
    #[arg(long, value_name = "COL")]
    keep: Vec<String>,
    /// Put ' before text that a spreadsheet would run as a formula
    #[arg(long)]
    spreadsheet: bool,
    /// Fail on an unseen category, another currency or UTC offset, or a value far out of range
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    decision: Decision,
    #[command(flatten)]
    reading: Reading,
}

impl Stream {
    /// Writes the batches that `open` gives.
    fn run(
        &self,
        open: impl FnOnce(&Pipeline, &ReadOptions) -> Result<ScoredBatches>,
    ) -> Result<()> {
        let folder = ModelFolder::load(&self.model)?;
        let inputs = folder.inputs(&self.data);
        let pipeline =
            if self.strict { folder.pipeline.with_strict(true) } else { folder.pipeline };
        let pipeline = self.decision.apply(pipeline)?;
        let mut batches = open(&pipeline, &self.reading.options()?.with_keep(&self.keep))?;
        let mut output = Output::open(self.out.as_deref(), self.spreadsheet, &inputs)?;
        for frame in batches.by_ref() {
            output.write(&frame?)?;
        }
        warn(batches.warnings());
        output.finish()
    }
}

#[derive(clap::Args)]
pub(crate) struct Predict {
    #[command(flatten)]
    stream: Stream,
}

impl Predict {
    pub(crate) fn run(&self) -> Result<()> {
        self.stream.run(|pipeline, options| pipeline.predict_batches(&self.stream.data, options))
    }
}

#[derive(clap::Args)]
pub(crate) struct Explain {
    /// Write each row's prediction and its N strongest reasons, with their values
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    stream: Stream,
}

impl Explain {
    pub(crate) fn run(&self) -> Result<()> {
        let data = &self.stream.data;
        if self.top.is_none() && self.stream.decision.is_given() {
            return Err(usage(
                "--interval and --threshold change no contribution; give them with --top",
            ));
        }
        self.stream.run(|pipeline, options| match self.top {
            Some(top) => pipeline.reason_batches(data, options, top),
            None => pipeline.explain_batches(data, options),
        })
    }
}
