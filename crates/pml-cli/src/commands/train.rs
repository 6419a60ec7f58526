//! `pml train`.

use super::train_summary::Training;
use crate::cluster::Cluster;
use crate::console::{Console, print, warn};
use crate::output::Output;
use crate::reading::{Reading, read};
use crate::settings::Flags;
use pml::internal::labeled_read_options;
use pml::{CrossValidation, Dataset, Error, Pipeline, PipelineTrainer, ReadOptions, Result};
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Train {
    /// The rows to learn from
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// A column to predict; the tasks clustering, anomaly and embedding take none
    #[arg(long, value_name = "COL")]
    target: Vec<String>,
    /// The model folder to write; --cv needs none
    #[arg(long, value_name = "DIR", required_unless_present = "cv")]
    out: Option<PathBuf>,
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
    /// Write the out-of-fold predictions, each with its row and fold counted from 1, and its target
    #[arg(long, value_name = "FILE", requires = "cv")]
    cv_out: Option<PathBuf>,
    /// Share the rows among the ranks that mpirun or srun started; the first prints and saves
    #[arg(long, conflicts_with = "cv")]
    mpi: bool,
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
        Cluster::run(self.mpi, |cluster| self.run_on(cluster, console))
    }

    fn run_on(&self, cluster: &Cluster, console: &Console) -> Result<()> {
        let (trainer, options) = cluster.agree(self.prepare(cluster))?;
        let cv_output = self
            .cv_out
            .as_deref()
            .map(|path| Output::open(Some(path), false, &self.data))
            .transpose()?;

        let began = Instant::now();
        let read_seconds;
        let mut folds: Option<CrossValidation> = None;
        let pipeline = if let Some(count) = self.cv {
            let data = read(&self.data, &options)?;
            let trainer = self.with_validation(trainer, &data, &options, cluster)?;
            read_seconds = began.elapsed().as_secs_f64();
            console.with_progress(|monitor| {
                let trainer = trainer.with_monitor(monitor);
                folds = Some(trainer.cross_validate(&data, count)?);
                self.out.as_ref().map(|_| trainer.fit_owned(data)).transpose()
            })?
        } else {
            let table = trainer.read(&self.data, &options)?;
            warn(table.warnings().iter().filter(|_| cluster.is_first()));
            let trainer = self.with_validation(trainer, table.sample(), &options, cluster)?;
            read_seconds = began.elapsed().as_secs_f64();
            if !cluster.is_first() {
                return trainer.fit_table(table).map(drop);
            }
            Some(console.with_progress(|monitor| trainer.with_monitor(monitor).fit_table(table))?)
        };
        let fit_seconds = began.elapsed().as_secs_f64() - read_seconds;

        if let Some((pipeline, folder)) = pipeline.as_ref().zip(self.out.as_ref()) {
            warn(pipeline.summary().warnings());
            pipeline.save(folder)?;
        } else if let Some(folds) = &folds {
            warn(folds.warnings());
        }
        if let (Some(mut output), Some(folds)) = (cv_output, &folds) {
            output.write(&folds.to_frame()?)?;
            output.finish()?;
        }
        let report = Training {
            pipeline: pipeline.as_ref(),
            folds: folds.as_ref(),
            read_seconds,
            fit_seconds,
        };
        if self.json {
            let mut object = report.to_json();
            cluster.traffic().into_iter().for_each(|traffic| object["mpi"] = traffic);
            print(object)
        } else if let Some(folder) = &self.out {
            console.summarise(report.to_text(Some(folder)))
        } else {
            // The scores are all that was asked for, so --quiet keeps them.
            print(report.to_text(None))
        }
    }

    /// The trainer, and the options for reading its rows.
    fn prepare(&self, cluster: &Cluster) -> Result<(PipelineTrainer, ReadOptions)> {
        let mut trainer = self.trainer()?;
        // Better now than after an hour of training.
        self.out
            .as_ref()
            .filter(|_| cluster.is_first())
            .map(pml::store::check_target)
            .transpose()?;
        let mut options = self.reading.options()?;
        if let Some(folder) = &self.start {
            let mut start = Pipeline::load(folder)?;
            if let Some(query) = trainer.settings().query() {
                start = start.with_query(query)?;
            }
            let weight = trainer.settings().weight();
            options = labeled_read_options(
                &start,
                &options,
                self.target.first().map(String::as_str),
                weight.as_deref(),
            );
            trainer = trainer.with_start(&start);
        }
        Ok((
            cluster.collective().into_iter().fold(trainer, PipelineTrainer::with_collective),
            options,
        ))
    }

    /// `trainer` with the rows of `--valid`, read as those of `data` were.
    fn with_validation(
        &self,
        trainer: PipelineTrainer,
        data: &Dataset,
        options: &ReadOptions,
        cluster: &Cluster,
    ) -> Result<PipelineTrainer> {
        let rows = (!self.valid.is_empty()).then(|| data.read_like(&self.valid, options));
        let Some(rows) = cluster.agree(rows.transpose())? else { return Ok(trainer) };
        warn(rows.report().warnings().iter().filter(|_| cluster.is_first()));
        Ok(trainer.with_validation(rows))
    }

    fn trainer(&self) -> Result<PipelineTrainer> {
        let mut trainer = PipelineTrainer::without_target().with_targets(&self.target);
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
