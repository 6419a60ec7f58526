//! `pml predict` and `pml explain`, which stream a result for each row.

use crate::console::warn;
use crate::output::{Output, inputs};
use crate::reading::Reading;
use pml::frame::{Batches, Tolerated};
use pml::{Dataset, Pipeline, Result};
use std::path::PathBuf;

/// Results are made for about this many cells at a time, however many classes and features.
const RESULT_CELLS: usize = 1 << 21;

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
    reading: Reading,
}

impl Stream {
    /// Calls `write` for each batch, which has about `cells` result cells in a row.
    fn run(
        &self,
        cells: impl Fn(&Pipeline) -> usize,
        write: impl Fn(&Pipeline, &Dataset, &mut Output) -> Result<Vec<Tolerated>>,
    ) -> Result<()> {
        let mut pipeline = Pipeline::load(&self.model)?;
        if self.strict {
            pipeline = pipeline.with_strict(true);
        }
        let mut batches = Batches::open(
            &self.data,
            &pipeline.read_options(&self.reading.options()?).with_keep(&self.keep),
        )?;
        let inputs = inputs(&self.model, &self.data);
        let mut output = Output::open(self.out.as_deref(), self.spreadsheet, &inputs)?;
        let mut tolerated = Vec::new();
        let rows = (RESULT_CELLS / cells(&pipeline)).max(1);
        for batch in batches.by_ref() {
            let batch = batch?;
            for first in (0..batch.rows().max(1)).step_by(rows) {
                Tolerated::accumulate(
                    &mut tolerated,
                    &write(&pipeline, &batch.slice(first..first + rows), &mut output)?,
                );
            }
        }
        warn(batches.report().warnings());
        warn(tolerated);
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
        self.stream.run(width, |pipeline, batch, output| {
            let predictions = pipeline.predict(batch)?;
            output.write(batch.kept().columns(), &predictions.to_frame()?)?;
            Ok(predictions.tolerated().into())
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct Explain {
    #[command(flatten)]
    stream: Stream,
}

impl Explain {
    pub(crate) fn run(&self) -> Result<()> {
        let cells =
            |pipeline: &Pipeline| width(pipeline) * (pipeline.preprocessor().features().len() + 1);
        self.stream.run(cells, |pipeline, batch, output| {
            let parts = pipeline.explain(batch)?;
            let repeats = parts.rows() / batch.rows().max(1);
            let sources: Vec<usize> = (0..parts.rows()).map(|row| row / repeats).collect();
            let kept = batch.kept().columns().iter().map(|column| column.take(&sources));
            output.write(&kept.collect::<Result<Vec<_>>>()?, &parts)?;
            Ok(pipeline.preprocessor().transform(batch)?.tolerated().into())
        })
    }
}

fn width(pipeline: &Pipeline) -> usize {
    pipeline.classes().map_or(1, |classes| classes.count())
}
