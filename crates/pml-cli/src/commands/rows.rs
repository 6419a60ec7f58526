//! `pml predict` and `pml explain`, which stream a result for each row.

use super::decision::Decision;
use crate::cluster::Cluster;
use crate::console::warn;
use crate::model_folder::ModelFolder;
use crate::output::Output;
use crate::reading::Reading;
use crate::settings::usage;
use pml::frame::internal::written_ending;
use pml::{Error, Pipeline, ReadOptions, Result, ScoredBatches};
use std::path::PathBuf;

#[derive(clap::Args)]
struct Stream {
    /// The model folder
    model: PathBuf,
    /// The rows to score
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The file to write: CSV, .tsv, .parquet, .arrow, .jsonl or .json [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Of a model's several targets, the only one to score
    #[arg(long, value_name = "COL")]
    target: Option<String>,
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
    /// The pipeline, the options for reading its rows, and the files that no output may replace.
    fn load(&self) -> Result<(Pipeline, ReadOptions, Vec<PathBuf>)> {
        let folder = ModelFolder::load(&self.model)?;
        let inputs = folder.inputs(&self.data);
        let pipeline =
            if self.strict { folder.pipeline.with_strict(true) } else { folder.pipeline };
        let pipeline = self.target.iter().try_fold(pipeline, |all, name| all.for_target(name))?;
        Ok((self.decision.apply(pipeline)?, self.reading.options()?.with_keep(&self.keep), inputs))
    }

    /// Writes the batches that `open` gives.
    fn run(
        &self,
        open: impl FnOnce(&Pipeline, &ReadOptions) -> Result<ScoredBatches>,
    ) -> Result<()> {
        let (pipeline, options, inputs) = self.load()?;
        let mut batches = open(&pipeline, &options)?;
        let mut output = Output::open(self.out.as_deref(), self.spreadsheet, &inputs)?;
        for frame in batches.by_ref() {
            output.write(&frame?)?;
        }
        warn(batches.warnings());
        output.finish()
    }

    /// Predicts this rank's share into a part of its own. No part appears unless all are complete.
    fn predict_part(&self, cluster: &Cluster) -> Result<()> {
        let (Some(folder), Some(collective)) = (&self.out, cluster.collective()) else {
            return Err(usage("--mpi needs --out, a folder for the parts"));
        };
        let (pipeline, options, inputs) = cluster.agree(self.load())?;
        let mut batches = pipeline.predict_share(&self.data, &options, collective)?;
        let ranks = cluster.ranks();
        let ending = written_ending(folder);
        let part = |rank: usize| folder.join(format!("part-{rank:05}.{ending}"));
        let mut write = || {
            if part(ranks.size()).exists() {
                return Err(usage("it has parts of more ranks; empty it first").in_file(folder));
            }
            std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
            let mut output = Output::open(Some(&part(ranks.rank())), self.spreadsheet, &inputs)?;
            ranks.for_each(batches.by_ref(), |frame| output.write(&frame?))?;
            Ok(output)
        };
        let output = ranks.finish(write())?;
        warn(batches.warnings());
        cluster.agree(output.finish())
    }
}

#[derive(clap::Args)]
pub(crate) struct Predict {
    /// Share the rows among the ranks that mpirun or srun started; each writes a part in the folder --out
    #[arg(long)]
    mpi: bool,
    #[command(flatten)]
    stream: Stream,
}

impl Predict {
    pub(crate) fn run(&self) -> Result<()> {
        if self.mpi {
            return Cluster::run(true, |cluster| self.stream.predict_part(cluster));
        }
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
