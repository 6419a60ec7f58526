//! `pml split`.

use crate::console::{Console, warn};
use crate::output::{Output, publish};
use crate::reading::Reading;
use pml::Result;
use pml::frame::{FileSplit, SplitBy, SplitSummary};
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
        let open = |path: &Path| Output::open(Some(path), self.spreadsheet, &self.data);
        let (train, test) = (open(&self.train)?, open(&self.test)?);
        let reading = self.reading.options()?;
        let split = FileSplit::plan(&self.data, &reading, &self.by(), self.test_share, self.seed)?;
        let SplitSummary { train_rows, test_rows, warnings, .. } =
            split.write(train.writer, test.writer)?;
        warn(warnings);
        publish(train.draft, &self.train)?;
        publish(test.draft, &self.test)?;
        if [&self.train, &self.test].iter().any(|path| *path == Path::new("-")) {
            return Ok(());
        }
        let [train, test] = [&self.train, &self.test].map(|path| path.display());
        console
            .summarise(format_args!("Saved {train_rows} rows to {train} and {test_rows} to {test}"))
    }

    fn by(&self) -> SplitBy {
        let stratified = self.stratify.clone().map(SplitBy::Stratified);
        let by_time = self.by_time.clone().map(SplitBy::Time);
        let by_group = self.by_group.clone().map(SplitBy::Group);
        stratified.or(by_time).or(by_group).unwrap_or(SplitBy::Random)
    }
}
