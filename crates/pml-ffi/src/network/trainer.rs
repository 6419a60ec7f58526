//! Fitting networks.

use super::{PmlNetwork, PmlSequential};
use crate::arguments::Text;
use crate::json;
use crate::status::{PmlStatus, free, non_null, return_handle};
use crate::training_data::{PmlTrainingData, training_data_of};
use pml::model::internal::json::Given;
use pml::nn::Trainer;
use serde_json::json;

/// The settings of a run.
pub struct PmlTrainer(Trainer);

/// Settings: `epochs`, `batch_size`, `learning_rate`, `schedule`, `warm_up`, `shuffle`, `seed`,
/// `patience` and `metric`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_trainer_new(settings: Text, out: Option<&mut *mut PmlTrainer>) -> PmlStatus {
    return_handle(out, || Ok(PmlTrainer(Trainer::from_json(json::object(&settings, "settings")?)?)))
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
        let PmlTrainer(trainer) = non_null(trainer, "trainer")?;
        let fitted = (trainer.clone())
            .given(training_data_of(validation).ok().cloned(), Trainer::with_validation)
            .fit(&non_null(sequential, "sequential")?.0, training_data_of(data)?)?;
        let history = fitted.history();
        let history = json!({
            "training_loss": history.training_loss(),
            "validation_loss": history.validation_loss(),
            "learning_rates": history.learning_rates(),
            "scores": trainer.metrics().first().and_then(|&metric| history.scores(metric)),
            "best_epoch": history.best_epoch(),
        });
        Ok(PmlNetwork { network: fitted.into_network(), history })
    })
}

/// Frees a trainer.
#[unsafe(no_mangle)]
pub extern "C" fn pml_trainer_free(trainer: Option<Box<PmlTrainer>>) -> PmlStatus {
    free(trainer)
}
