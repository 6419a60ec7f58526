//! Training the networks of an ensemble side by side.

use super::recipe::Recipe;
use pml_model::{Control, Error, ErrorKind, Monitor, Progress, Result, TrainingData};
use pml_nn::{Decision, Fitted, Sequential, Trainer};
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// What one network is trained on.
#[derive(Clone)]
pub(super) struct Job {
    pub(super) training: TrainingData,
    pub(super) validation: Option<TrainingData>,
    /// The epoch after which to leave the schedule.
    pub(super) last_epoch: Option<usize>,
}

pub(super) struct Members<'a> {
    pub(super) recipe: &'a Recipe,
    pub(super) seed: u64,
    pub(super) monitor: &'a Monitor,
}

impl Members<'_> {
    /// Trains a network on each of `job(0)`, `job(1)` and so on. `name` starts the names of their
    /// checkpoints.
    pub(super) fn fit(
        &self,
        name: &str,
        stage: &'static str,
        job: impl Fn(usize) -> Result<Job> + Sync,
    ) -> Result<Vec<Fitted>> {
        let count = self.recipe.members();
        let settings = &self.recipe.settings;
        let monitor = self.monitor.clone();
        let total = count.saturating_mul(self.recipe.epochs());
        let done = AtomicUsize::new(0);
        let monitor = Arc::new(move |score| {
            monitor.report(
                &Progress::new(stage, done.fetch_add(1, Ordering::Relaxed) + 1, total)
                    .with_score(score),
            )
        });
        let fitted = parallel::map(true, 0..count, |member| {
            let Job { training, validation, last_epoch } = job(member)?;
            let report = Arc::clone(&monitor);
            let monitor = Monitor::new(move |own| {
                report(own.score()).map_or(Control::Cancel, |()| Control::Continue)
            });
            let mut trainer = self
                .recipe
                .trainer()
                .with_seed(mix(self.seed, member as u64))
                .with_monitor(monitor);
            if let Some(validation) = validation {
                trainer = settings.patience().into_iter().fold(trainer, Trainer::with_patience);
                trainer = settings
                    .metric()
                    .into_iter()
                    .fold(trainer, Trainer::with_metric)
                    .with_validation(validation);
            }
            if let Some(last) = last_epoch {
                trainer = trainer.with_callback(move |epoch| {
                    Ok(if epoch.history().epochs() < last {
                        Decision::Continue
                    } else {
                        Decision::Stop
                    })
                });
            }
            self.run(
                trainer,
                &self.recipe.model(&training),
                &training,
                &format!("{name}-{}", member + 1),
            )
        });
        fitted.into_iter().collect()
    }

    #[cfg(feature = "store")]
    fn run(
        &self,
        trainer: Trainer,
        model: &Sequential,
        data: &TrainingData,
        name: &str,
    ) -> Result<Fitted> {
        let settings = &self.recipe.settings;
        let Some(folder) = settings.checkpoint().map(std::path::PathBuf::from) else {
            return trainer.fit(model, data);
        };
        let own = folder.join(name);
        let resumes = settings.resume() == Some(true);
        if resumes && !folder.is_dir() {
            let message = "there is no checkpoint to go on from; leave out resume to start afresh";
            return Err(Error::new(ErrorKind::Setting, message).in_file(folder));
        }
        std::fs::create_dir_all(&folder).map_err(|cause| Error::io("create", &folder, cause))?;
        let saved = (resumes && own.exists()).then(|| pml_store::load(&own)).transpose()?;
        let trainer = trainer.with_callback(move |epoch| {
            pml_store::save(&epoch.checkpoint(), &own).map(|_| Decision::Continue)
        });
        match saved {
            Some(checkpoint) => trainer.resume(model, data, &checkpoint),
            None => trainer.fit(model, data),
        }
    }

    #[cfg(not(feature = "store"))]
    fn run(
        &self,
        trainer: Trainer,
        model: &Sequential,
        data: &TrainingData,
        _: &str,
    ) -> Result<Fitted> {
        match self.recipe.settings.checkpoint() {
            Some(_) => Err(Error::new(
                ErrorKind::Setting,
                "checkpoint needs the feature store of pml-learn",
            )),
            None => trainer.fit(model, data),
        }
    }
}
