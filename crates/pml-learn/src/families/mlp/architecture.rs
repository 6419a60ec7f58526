//! The networks and schedules of the two presets.
//!
//! `auto` follows RealMLP (Holzmüller, Grinsztajn and Steinwart, 2024), with fewer epochs.

use super::settings::MlpSettings;
use crate::families::FitRequest;
use pml_model::{OutputKind, TrainingData};
use pml_nn::layers::{Activation, Dense, Dropout, Embedding, Periodic, Scale};
use pml_nn::{AdamW, Init, Schedule, Sequential, SoftmaxCrossEntropy, SquaredError, Trainer};

const EMBEDDING_SIZE: usize = 8;
/// With more numeric features, their periodic features would be most of the work.
const MAX_PERIODIC_FEATURES: usize = 200;
/// About how many rows each member of `auto` sees, over all its epochs.
const ROWS_SEEN: usize = 1_200_000;
const MAX_EPOCHS: usize = 128;

#[derive(Clone)]
pub(super) struct Architecture {
    /// With a value for everything that has a default.
    pub(super) settings: MlpSettings,
    pub(super) is_plain: bool,
    /// The spread of the first frequencies of the periodic features.
    pub(super) frequency: f64,
    /// Their learning rate over that of the network.
    pub(super) periodic_rate: f64,
    pub(super) schedule: Schedule,
}

/// The declared defaults, spelt out for the summary.
fn plain_defaults() -> MlpSettings {
    let unset = MlpSettings::new();
    MlpSettings::new()
        .with_hidden(unset.hidden_or_default())
        .with_epochs(unset.epochs_or_default())
        .with_batch_size(unset.batch_size_or_default())
        .with_learning_rate(unset.learning_rate_or_default())
        .with_dropout(unset.dropout_or_default())
        .with_weight_decay(unset.weight_decay_or_default())
        .with_members(unset.members_or_default())
}

fn auto_defaults(request: &FitRequest<'_>) -> MlpSettings {
    let rows = request.rows;
    let is_regression = request.training.target().output_kind() == OutputKind::Number;
    MlpSettings::new()
        .with_hidden(vec![128; 3])
        .with_epochs((ROWS_SEEN / rows).clamp(8, MAX_EPOCHS))
        .with_batch_size((rows / 16).next_power_of_two().clamp(32, 256))
        .with_learning_rate(if is_regression { 0.1 } else { 0.04 })
        .with_dropout(0.1)
        .with_weight_decay(0.02)
        .with_members(if rows <= 20_000 { 6 } else { 4 })
}

impl Architecture {
    pub(super) fn new(given: &MlpSettings, request: &FitRequest<'_>) -> Self {
        let is_plain = !request.is_auto;
        let defaults = if is_plain { plain_defaults() } else { auto_defaults(request) };
        let schedule = if is_plain { Schedule::constant() } else { Schedule::four_cycles() };
        Self {
            settings: given.or(&defaults),
            is_plain,
            frequency: 0.1,
            periodic_rate: 0.1,
            schedule,
        }
    }

    pub(super) fn epochs(&self) -> usize {
        self.settings.epochs_or_default()
    }

    pub(super) fn trainer(&self) -> Trainer {
        Trainer::new()
            .with_epochs(self.epochs())
            .with_batch_size(self.settings.batch_size_or_default())
            .with_learning_rate(self.settings.learning_rate_or_default())
            .with_schedule(self.schedule.clone())
    }

    pub(super) fn model(&self, data: &TrainingData) -> Sequential {
        let category_counts = data.samples().category_counts();
        let output_kind = data.target().output_kind();
        let mut width = category_counts.len();
        let mut model = self.empty_model(width, output_kind);
        let numbers = category_counts.iter().filter(|&&count| count == 0).count();
        if numbers < width {
            // From zero, a category that training never saw stays neutral.
            let embedding =
                Embedding::new(category_counts, EMBEDDING_SIZE).with_init(Init::Constant(0.0));
            width = embedding.outputs();
            model = model.with_layer(embedding);
        }
        if !self.is_plain {
            if (1..=MAX_PERIODIC_FEATURES).contains(&numbers) {
                let periodic = Periodic::new(width, numbers, self.frequency);
                width = periodic.outputs();
                model = with_rate(model.with_layer(periodic), self.periodic_rate);
            }
            model = with_rate(model.with_layer(Scale::new(width)), 6.0);
        }
        let activation = match output_kind {
            _ if self.is_plain => Activation::Relu,
            OutputKind::Classes(_) => Activation::Selu,
            _ => Activation::Mish,
        };
        let dropout = self.settings.dropout_or_default();
        for next in self.settings.hidden_or_default() {
            model = self.with_dense(model, width, next, Init::LeCun).with_layer(activation);
            if dropout > 0.0 {
                model = model.with_layer(Dropout::new(dropout));
            }
            width = next;
        }
        self.with_dense(model, width, output_kind.width(), Init::Constant(0.0))
            .with_decay_factor("bias", 0.0)
    }

    /// The loss and the optimizer, with no layer yet.
    fn empty_model(&self, inputs: usize, output_kind: OutputKind) -> Sequential {
        let mut optimizer = AdamW::new().with_weight_decay(self.settings.weight_decay_or_default());
        if !self.is_plain {
            optimizer = optimizer.with_betas([0.9, 0.95]);
        }
        match output_kind {
            OutputKind::Classes(_) => {
                Sequential::new(&[inputs], SoftmaxCrossEntropy::new(), optimizer)
            }
            _ => Sequential::new(&[inputs], SquaredError::new(), optimizer),
        }
    }

    /// Appends a dense layer. Only `auto` uses `init`.
    fn with_dense(
        &self,
        model: Sequential,
        inputs: usize,
        outputs: usize,
        init: Init,
    ) -> Sequential {
        let dense = Dense::new(inputs, outputs);
        let index = model.layer_count();
        let root = (inputs as f64).sqrt();
        if self.is_plain {
            return model.with_layer(dense);
        }
        let bias = if init == Init::LeCun { Init::Normal(1.0) } else { init };
        // Under Adam this equals weights of size 1 whose product is divided by `root`, so one
        // learning rate suits every width.
        model
            .with_layer(dense.with_init(init).with_bias(Some(bias)))
            .with_rate_factor(format!("{index}.weight"), 1.0 / root)
            .with_decay_factor(format!("{index}.weight"), root)
            .with_rate_factor(format!("{index}.bias"), 0.1)
    }
}

/// Multiplies the learning rate of the last layer.
fn with_rate(model: Sequential, factor: f64) -> Sequential {
    let last = model.layer_count() - 1;
    model.with_rate_factor(last.to_string(), factor)
}
