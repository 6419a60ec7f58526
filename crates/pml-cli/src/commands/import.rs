//! `pml import`.

use super::train_summary::model_text;
use crate::console::{Console, warn};
use crate::settings::usage;
use pml::gbdt::import::ImportOptions;
use pml::internal::with_json_levels;
use pml::{Error, Pipeline, Result};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Import {
    /// A LightGBM text model, an XGBoost JSON or UBJSON model, or a CatBoost JSON model
    file: PathBuf,
    /// The model folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The features' column names, in order, in place of the file's
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    names: Option<Vec<String>>,
    /// A JSON object with each categorical column's levels, in the order of their codes
    #[arg(long, value_name = "FILE")]
    levels: Option<PathBuf>,
    /// The names of an XGBoost model's several targets [default: target_0 and so on]
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    targets: Vec<String>,
    /// Keep the rounds after an XGBoost model's best one
    #[arg(long)]
    all_rounds: bool,
    /// A value that the model takes as missing: XGBoost's `missing`, or 0 if XGBoost was fitted on a
    /// sparse matrix
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    missing: Option<f64>,
}

impl Import {
    pub(crate) fn run(&self, console: &Console) -> Result<()> {
        let mut options =
            ImportOptions::new().with_targets(&self.targets).with_all_rounds(self.all_rounds);
        if let Some(names) = &self.names {
            options = options.with_names(names);
        }
        if let Some(value) = self.missing {
            options = options.with_missing(value);
        }
        if let Some(path) = &self.levels {
            let json = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
            let lists: BTreeMap<String, Vec<Value>> =
                serde_json::from_slice(&json).map_err(|cause| {
                    usage(format!("write it as {{\"column\": [\"level\", ...]}}: {cause}"))
                        .in_file(path)
                })?;
            options = with_json_levels(options, lists);
        }
        let pipeline = Pipeline::import(&self.file, &options)?;
        warn(pipeline.summary().warnings());
        pipeline.save(&self.out)?;
        let mut table = model_text(&pipeline);
        table.pair("Saved", self.out.display());
        console.summarise(table)
    }
}
