//! `pml train`.

use super::train_summary::Training;
use crate::console::{Console, print, warn};
use crate::output::Output;
use crate::reading::{Reading, read};
use crate::settings::Flags;
use pml::frame::{Column, DataFrame};
use pml::internal::labeled_read_options;
use pml::{CrossValidation, Error, Pipeline, PipelineTrainer, Result};
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Train {
    /// The rows to learn from
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The column to predict
    #[arg(long, value_name = "COL")]
    target: String,
    /// The model folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Rows to stop early on and to report scores for; they are never trained on
    #[arg(long, value_name = "FILE")]
    valid: Vec<PathBuf>,
    /// A JSON object of settings, named as the flags with _ for -; flags override it
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,
    /// A model folder to train on from: its transformers and trees are kept, and more trees added
    #[arg(long, value_name = "MODEL")]
    start: Option<PathBuf>,
    /// Also cross-validate the whole training on this many folds
    #[arg(long, value_name = "K")]
    cv: Option<usize>,
    /// Write the out-of-fold predictions, each with its row and fold counted from 1
    #[arg(long, value_name = "FILE", requires = "cv")]
    cv_out: Option<PathBuf>,
    /// Print one JSON object instead of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: Flags<PipelineTrainer>,
    #[command(flatten)]
    reading: Reading,
}

impl Train {
    pub(crate) fn run(&self, console: &Console) -> Result<()> {
        let mut trainer = self.trainer()?;
        // Better now than after an hour of training.
        pml::store::check_target(&self.out)?;
        let cv_output = self
            .cv_out
            .as_deref()
            .map(|path| Output::open(Some(path), false, &self.data))
            .transpose()?;
        let mut options = self.reading.options()?;
        if let Some(folder) = &self.start {
            let start = Pipeline::load(folder)?;
            options = labeled_read_options(
                &start,
                &options,
                &self.target,
                trainer.settings().weight().as_deref(),
            );
            trainer = trainer.with_start(&start);
        }

        let began = Instant::now();
        let data = read(&self.data, &options)?;
        if !self.valid.is_empty() {
            let validation = data.read_like(&self.valid, &options)?;
            warn(validation.report().warnings());
            trainer = trainer.with_validation(validation);
        }
        let read_seconds = began.elapsed().as_secs_f64();
        let (folds, pipeline) = console.with_progress(|monitor| -> Result<_> {
            let trainer = trainer.with_monitor(monitor);
            Ok((
                self.cv.map(|folds| trainer.cross_validate(&data, folds)).transpose()?,
                trainer.fit_owned(data)?,
            ))
        })?;
        let fit_seconds = began.elapsed().as_secs_f64() - read_seconds;

        warn(pipeline.summary().warnings());
        pipeline.save(&self.out)?;
        if let (Some(output), Some(folds)) = (cv_output, &folds) {
            write_folds(output, folds)?;
        }
        let report =
            Training { pipeline: &pipeline, folds: folds.as_ref(), read_seconds, fit_seconds };
        if self.json {
            print(report.to_json())
        } else {
            console.summarise(report.to_text(&self.out))
        }
    }

    fn trainer(&self) -> Result<PipelineTrainer> {
        let mut trainer = PipelineTrainer::new(&self.target);
        if let Some(path) = &self.params {
            let json =
                std::fs::read_to_string(path).map_err(|cause| Error::io("read", path, cause))?;
            trainer = trainer.with_json(&json).map_err(|error| error.in_file(path))?;
        }
        let trainer = trainer.with_json(&self.settings.to_json())?;
        trainer.check()?;
        Ok(trainer)
    }
}

fn write_folds(mut output: Output, folds: &CrossValidation) -> Result<()> {
    let from_one = |name, indices: &[usize]| {
        Column::integers(name, indices.iter().map(|&index| index as i64 + 1))
    };
    let mut columns = vec![from_one("row", folds.rows()), from_one("fold", folds.fold_of_rows())];
    columns.extend_from_slice(folds.predictions().to_frame()?.columns());
    output.write(&DataFrame::new(columns)?)?;
    output.finish()
}
