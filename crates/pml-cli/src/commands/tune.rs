//! `pml tune`.

use super::train_summary::model_text;
use crate::console::{Console, print, warn};
use crate::reading::{Reading, read};
use crate::settings::Flags;
use pml::internal::describe::{model_json, trial_json};
use pml::internal::text::score;
use pml::{Error, PipelineTrainer, Result, Tuner};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Tune {
    /// The rows to learn from
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The column to predict
    #[arg(long, value_name = "COL")]
    target: String,
    /// The model folder to write. DIR.params.json gets the best settings, and DIR.trials.jsonl the trials, from which a second run goes on
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The most trials [default: 50, or no limit with --time-budget]
    #[arg(long, value_name = "N")]
    trials: Option<usize>,
    /// A JSON object of the settings to vary, each with a list of choices or {"min": X, "max": Y, "log": true}
    #[arg(long, value_name = "FILE")]
    space: Option<PathBuf>,
    /// Rows to judge the trials on, in place of folds
    #[arg(long, value_name = "FILE")]
    valid: Vec<PathBuf>,
    /// A JSON object of settings that do not vary; flags override it
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,
    /// Print one JSON object instead of the trials and the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: Flags<PipelineTrainer>,
    #[command(flatten)]
    reading: Reading,
}

impl Tune {
    pub(crate) fn run(&self, console: &Console) -> Result<()> {
        let mut tuner = self.tuner()?;
        pml::store::check_target(&self.out)?;
        let options = self.reading.options()?;
        let data = read(&self.data, &options)?;
        if !self.valid.is_empty() {
            let validation = data.read_like(&self.valid, &options)?;
            warn(validation.report().warnings());
            tuner = tuner.with_validation(validation);
        }

        let tuned = tuner.tune(&data, |index, trial| {
            if !self.json {
                let settings = trial.settings_json();
                let loss = format!("{} {}", trial.metric(), score(trial.metric(), trial.loss()));
                let outcome = if trial.is_pruned() { "pruned" } else { "" };
                // A closed pipe is no reason to lose the search.
                let _ = console
                    .summarise(format!("trial {:<3} {loss:16} {outcome:6} {settings}", index + 1));
            }
        })?;
        let pipeline = tuned.pipeline();
        warn(pipeline.summary().warnings());
        pipeline.save(&self.out)?;
        let params = self.beside_model("params.json")?;
        std::fs::write(&params, tuned.settings_json() + "\n")
            .map_err(|cause| Error::io("write", &params, cause))?;

        if self.json {
            let mut object = model_json(pipeline);
            object["trials"] = tuned.trials().iter().map(trial_json).collect();
            object["params"] = tuned.settings_json().parse().unwrap_or_default();
            return print(object);
        }
        let mut table = model_text(pipeline);
        table.pair(
            "Saved",
            format!("{}, and its settings in {}", self.out.display(), params.display()),
        );
        console.summarise(table)
    }

    fn tuner(&self) -> Result<Tuner> {
        let text = |path: &Path| {
            std::fs::read_to_string(path).map_err(|cause| Error::io("read", path, cause))
        };
        let mut tuner = Tuner::new(&self.target).with_log(self.beside_model("trials.jsonl")?);
        if let Some(path) = &self.params {
            tuner = tuner.with_json(text(path)?);
        }
        if let Some(path) = &self.space {
            tuner = tuner.with_space(text(path)?);
        }
        if let Some(trials) = self.trials {
            tuner = tuner.with_trials(trials);
        }
        Ok(tuner.with_json(self.settings.to_json()))
    }

    /// The model folder's name with `ending` added, in a folder that exists.
    fn beside_model(&self, ending: &str) -> Result<PathBuf> {
        let (Some(parent), Some(_)) = (self.out.parent(), self.out.file_name()) else {
            return Err(crate::settings::usage(
                "--out must end in a name, so that files can lie beside it",
            ));
        };
        std::fs::create_dir_all(parent).map_err(|cause| Error::io("create", parent, cause))?;
        Ok(self.out.components().as_path().with_added_extension(ending))
    }
}
