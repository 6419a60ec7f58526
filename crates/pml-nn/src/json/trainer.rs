//! A trainer and its schedule by name.

use crate::{Metric, Result, Schedule, Trainer};
use pml_model::internal::json::{Given, Named, parse_settings};
use serde::Deserialize;

impl Trainer {
    /// From a JSON object of `epochs`, `batch_size`, `learning_rate`, `schedule`, `warm_up`,
    /// `shuffle`, `seed`, `patience` and `metric`, all of which may be left out.
    ///
    /// # Errors
    /// On an unknown setting, or a value of the wrong type.
    pub fn from_json(json: &str) -> Result<Self> {
        let settings: Settings = parse_settings(json, "settings")?;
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
        Ok(trainer)
    }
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
