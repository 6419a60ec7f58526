//! Training one network so that a broken run can be resumed.

use super::settings::MlpSettings;
use pml_model::{Error, ErrorKind, Result, TrainingData};
use pml_nn::{Fitted, Sequential, Trainer};
use std::path::PathBuf;

/// Where a network saves its state after each epoch.
#[cfg_attr(not(feature = "store"), allow(dead_code))]
pub struct NetworkCheckpoint {
    folder: PathBuf,
    /// That of this network's own folder inside it.
    name: String,
    resumes: bool,
    /// All ranks have the same state, so one saves it.
    saves: bool,
}

impl NetworkCheckpoint {
    /// The checkpoint of a single network in `folder`, from which it goes on if it `resumes`.
    pub fn single(folder: PathBuf, resumes: bool) -> Self {
        Self { folder, name: "network".into(), resumes, saves: true }
    }

    /// The checkpoint called `name`, if `settings` ask for checkpoints.
    pub(super) fn new(settings: &MlpSettings, name: String, saves: bool) -> Option<Self> {
        let folder = settings.checkpoint()?.into();
        Some(Self { folder, name, resumes: settings.resume() == Some(true), saves })
    }

    /// Trains `model`, and saves the state of the run after each epoch.
    ///
    /// # Errors
    /// As [`Trainer::resume`], or if the folder cannot be read or written.
    #[cfg(feature = "store")]
    pub fn fit(self, trainer: Trainer, model: &Sequential, data: &TrainingData) -> Result<Fitted> {
        let Self { folder, name, resumes, saves } = self;
        if resumes && !folder.is_dir() {
            let message = "there is no checkpoint to go on from; leave out resume to start afresh";
            return Err(Error::new(ErrorKind::Setting, message).in_file(folder));
        }
        std::fs::create_dir_all(&folder).map_err(|cause| Error::io("create", &folder, cause))?;
        let path = folder.join(name);
        let saved = (resumes && path.exists()).then(|| pml_store::load(&path)).transpose()?;
        let trainer = trainer.with_callback(move |epoch| {
            if saves {
                pml_store::save(&epoch.checkpoint(), &path)?;
            }
            Ok(pml_nn::Decision::Continue)
        });
        match saved {
            Some(checkpoint) => trainer.resume(model, data, &checkpoint),
            None => trainer.fit(model, data),
        }
    }

    #[cfg(not(feature = "store"))]
    pub(super) fn fit(self, _: Trainer, _: &Sequential, _: &TrainingData) -> Result<Fitted> {
        Err(Error::new(ErrorKind::Setting, "checkpoint needs the feature store of pml-learn"))
    }
}
