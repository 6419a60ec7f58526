//! Fitting networks.

use super::{PmlNetwork, PmlSequential};
use crate::arguments::Text;
use crate::json;
use crate::status::{Outcome, PmlStatus, free, non_null, return_handle};
use crate::training_data::{PmlTrainingData, training_data_of};
use pml::internal::NetworkCheckpoint;
use pml::model::TrainingData;
use pml::model::internal::json::Given;
use pml::nn::{Sequential, Trainer};
use pml::{Error, Monitor};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::path::PathBuf;
use std::sync::Arc;

/// The settings of a run.
#[derive(Clone)]
pub struct PmlTrainer {
    trainer: Trainer,
    checkpoint: Option<PathBuf>,
    resumes: bool,
}

#[derive(Deserialize)]
struct Settings {
    checkpoint: Option<PathBuf>,
    #[serde(default)]
    resume: bool,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl PmlTrainer {
    pub(crate) fn fit(
        &self,
        model: &Sequential,
        data: &TrainingData,
        validation: Option<TrainingData>,
        monitor: Monitor,
    ) -> Outcome<PmlNetwork> {
        let trainer =
            self.trainer.clone().given(validation, Trainer::with_validation).with_monitor(monitor);
        let fitted = match self.checkpoint.clone() {
            Some(folder) => {
                NetworkCheckpoint::single(folder, self.resumes).fit(trainer, model, data)?
            }
            None => trainer.fit(model, data)?,
        };
        let history = Some(fitted.history().clone());
        let metric = self.trainer.metrics().first().copied();
        Ok(PmlNetwork { network: fitted.into_network(), history, metric })
    }
}

/// Settings: `epochs`, `batch_size`, `learning_rate`, `schedule`, `warm_up`, `shuffle`, `seed`,
/// `patience` and `metric`. `checkpoint` names a folder that is written after each epoch, and `resume`
/// goes on from there.
#[unsafe(no_mangle)]
pub extern "C" fn pml_trainer_new(settings: Text, out: Option<&mut *mut PmlTrainer>) -> PmlStatus {
    return_handle(out, || {
        let Settings { checkpoint, resume, others } = json::settings(&settings, "settings")?;
        if resume && checkpoint.is_none() {
            return Err(Error::setting("resume", resume, "left out without a checkpoint").into());
        }
        let trainer = Trainer::from_json(&Value::from(others).to_string())?;
        Ok(PmlTrainer { trainer, checkpoint, resumes: resume })
    })
}

/// Trains on `data`, whose features must be finite. With `validation`, which may be NULL, the
/// network is that of the best epoch.
#[unsafe(no_mangle)]
pub extern "C" fn pml_trainer_fit(
    trainer: Option<&PmlTrainer>,
    sequential: Option<&PmlSequential>,
    data: Option<&PmlTrainingData>,
    validation: Option<&PmlTrainingData>,
    out: Option<&mut *mut PmlNetwork>,
) -> PmlStatus {
    return_handle(out, || {
        let trainer = non_null(trainer, "trainer")?;
        let model = non_null(sequential, "sequential")?.model(&Arc::default())?;
        let validation = training_data_of(validation).ok().cloned();
        trainer.fit(&model, training_data_of(data)?, validation, Monitor::default())
    })
}

/// Frees a trainer.
#[unsafe(no_mangle)]
pub extern "C" fn pml_trainer_free(trainer: Option<Box<PmlTrainer>>) -> PmlStatus {
    free(trainer)
}
