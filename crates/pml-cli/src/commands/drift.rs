//! `pml drift`.

use crate::console::{print, warn};
use crate::reading::Reading;
use crate::table::Table;
use pml::internal::text::{percent, printable};
use pml::{ColumnDrift, Pipeline, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Drift {
    /// The model folder
    model: PathBuf,
    /// The new rows; they need no target
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Drift {
    pub(crate) fn run(&self) -> Result<()> {
        let drift =
            Pipeline::load(&self.model)?.drift_of_files(&self.data, &self.reading.options()?)?;
        warn(drift.warnings());
        if self.json {
            return print(drift.to_json());
        }
        let mut table = Table::default();
        table.row(["column", "importance", "psi", "drifted", "what grew"]);
        let mut row = |name: &str, importance: &str, column: &ColumnDrift| {
            let (is_drifted, worst) =
                if column.is_drifted { ("yes", &column.worst[..]) } else { ("no", "") };
            table.row([name, importance, &format!("{:.3}", column.psi), is_drifted, worst]);
        };
        for column in drift.columns() {
            row(&column.name, &percent(column.importance), column);
        }
        if let Some(predictions) = drift.predictions() {
            row("(predictions)", "", predictions);
        }
        print(format_args!("{}\n\n{table}", printable(&drift.verdict())))
    }
}
