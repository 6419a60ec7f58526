//! `pml split`.

use crate::console::{Console, warn};
use crate::output::{Output, is_parquet};
use crate::reading::Reading;
use crate::settings::usage;
use pml::Result;
use pml::frame::{SplitBatches, SplitBy};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Split {
    /// The rows to divide
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The file for the rows to train on
    #[arg(long, value_name = "FILE")]
    train: PathBuf,
    /// The file for the rows held out
    #[arg(long, value_name = "FILE")]
    test: PathBuf,
    /// The share of the rows to hold out
    #[arg(long, value_name = "X", default_value_t = 0.2, allow_negative_numbers = true)]
    test_share: f64,
    /// Hold out that share of each value of this column
    #[arg(long, value_name = "COL", group = "by")]
    stratify: Option<String>,
    /// Hold out the latest rows by this column
    #[arg(long, value_name = "COL", group = "by")]
    by_time: Option<String>,
    /// Hold out whole groups of rows that share a value in this column
    #[arg(long, value_name = "COL", group = "by")]
    by_group: Option<String>,
    /// The seed of the random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Put ' before text that a spreadsheet would run as a formula
    #[arg(long)]
    spreadsheet: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Split {
    pub(crate) fn run(&self, console: &Console) -> Result<()> {
        if resolved(&self.train) == resolved(&self.test) {
            return Err(usage("--train and --test must be different files"));
        }
        let open = |path: &Path| Output::open(Some(path), self.spreadsheet, &self.data);
        let mut outputs = [open(&self.train)?, open(&self.test)?];
        let mut batches = SplitBatches::open(
            &self.data,
            &self.reading.options()?,
            &self.by(),
            self.test_share,
            self.seed,
        )?;
        let mut rows = [0; 2];
        for (at, batch) in batches.by_ref().enumerate() {
            let batch = batch?;
            if let Some(delimiter) = batch.delimiter.filter(|_| at == 0) {
                if is_parquet(&self.train) || is_parquet(&self.test) {
                    return Err(usage(
                        "a split keeps the cells of CSV as they are written, so it writes CSV, not Parquet",
                    ));
                }
                outputs = outputs.map(|output| output.with_default_delimiter(delimiter));
            }
            for (part, frame) in [&batch.train, &batch.test].into_iter().enumerate() {
                outputs[part].write(frame)?;
                rows[part] += frame.rows();
            }
        }
        warn(batches.report().warnings());
        outputs.into_iter().try_for_each(Output::finish)?;
        if [&self.train, &self.test].iter().any(|path| *path == Path::new("-")) {
            return Ok(());
        }
        let [train, test] = [&self.train, &self.test].map(|path| path.display());
        console
            .summarise(format_args!("Saved {} rows to {train} and {} to {test}", rows[0], rows[1]))
    }

    fn by(&self) -> SplitBy {
        let stratified = self.stratify.clone().map(SplitBy::Stratified);
        let by_time = self.by_time.clone().map(SplitBy::Time);
        let by_group = self.by_group.clone().map(SplitBy::Group);
        stratified.or(by_time).or(by_group).unwrap_or(SplitBy::Random)
    }
}

/// The place of a file that may not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || {
        Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path.into())
}
