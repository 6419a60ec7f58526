//! Fitting networks.

use super::{PmlNetwork, PmlSequential};
use crate::arguments::{Text, needed};
use crate::json::{self, Given, Named};
use crate::status::{PmlStatus, free, give};
use crate::training_data::{PmlTrainingData, training_data_of};
use pml::Metric;
use pml::nn::{Schedule, Trainer};
use serde::Deserialize;
use serde_json::json;

/// The settings of a run.
pub struct PmlTrainer {
    trainer: Trainer,
    metric: Option<Metric>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    epochs: Option<usize>,
    batch_size: Option<usize>,
    learning_rate: Option<f64>,
    schedule: Option<Named<ScheduleSettings>>,
    warm_up: Option<usize>,
    shuffle: Option<bool>,
    seed: Option<u64>,
    patience: Option<usize>,
    metric: Option<Metric>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum ScheduleSettings {
    Constant {},
    Step { epochs: usize, factor: f64 },
    Exponential { factor: f64 },
    Cosine {},
    OneCycle {},
    FourCycles {},
    OnPlateau { patience: usize, factor: f64 },
}

impl ScheduleSettings {
    fn build(self) -> Schedule {
        match self {
            Self::Constant {} => Schedule::constant(),
            Self::Step { epochs, factor } => Schedule::step(epochs, factor),
            Self::Exponential { factor } => Schedule::exponential(factor),
            Self::Cosine {} => Schedule::cosine(),
            Self::OneCycle {} => Schedule::one_cycle(),
            Self::FourCycles {} => Schedule::four_cycles(),
            Self::OnPlateau { patience, factor } => Schedule::on_plateau(patience, factor),
        }
    }
}

/// Settings: `epochs`, `batch_size`, `learning_rate`, `schedule`, `warm_up`, `shuffle`, `seed`,
/// `patience` and `metric`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_trainer_new(settings: Text, out: Option<&mut *mut PmlTrainer>) -> PmlStatus {
    give(out, || {
        let settings: Settings = json::settings(&settings, "settings")?;
        let schedule = settings.schedule.map_or_else(Schedule::constant, |named| named.0.build());
        let trainer = Trainer::new()
            .with_schedule(schedule.given(settings.warm_up, Schedule::with_warm_up))
            .given(settings.epochs, Trainer::with_epochs)
            .given(settings.batch_size, Trainer::with_batch_size)
            .given(settings.learning_rate, Trainer::with_learning_rate)
            .given(settings.shuffle, Trainer::with_shuffle)
            .given(settings.seed, Trainer::with_seed)
            .given(settings.patience, Trainer::with_patience)
            .given(settings.metric, Trainer::with_metric);
        Ok(PmlTrainer { trainer, metric: settings.metric })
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
    give(out, || {
        let PmlTrainer { trainer, metric } = needed(trainer, "trainer")?;
        let fitted = (trainer.clone())
            .given(training_data_of(validation).ok().cloned(), Trainer::with_validation)
            .fit(&needed(sequential, "sequential")?.0, training_data_of(data)?)?;
        let history = fitted.history();
        let history = json!({
            "training_loss": history.training_loss(),
            "validation_loss": history.validation_loss(),
            "learning_rates": history.learning_rates(),
            "scores": metric.and_then(|metric| history.scores(metric)),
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
