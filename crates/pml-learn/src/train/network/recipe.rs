//! The networks and schedules of the two presets.
//!
//! `auto` follows RealMLP (Holzmüller, Grinsztajn and Steinwart, 2024), with fewer epochs.

use super::MlpSettings;
use pml_model::TrainingData;
use pml_nn::layers::{Activation, Dense, Dropout, Embedding, Periodic, Scale};
use pml_nn::{AdamW, Init, Schedule, Sequential, SoftmaxCrossEntropy, SquaredError, Trainer};

const EMBEDDING_SIZE: usize = 8;
/// With more numeric features, their periodic features would be most of the work.
const MOST_PERIODIC: usize = 200;
/// About how many rows each member of `auto` sees, over all its epochs.
const ROWS_SEEN: usize = 1_200_000;

pub(super) struct Recipe {
    /// With a value for everything that has a default.
    pub(super) settings: MlpSettings,
    is_plain: bool,
}

fn chosen<T>(setting: Option<T>) -> T {
    setting.expect("both presets give it a value")
}

impl Recipe {
    pub(super) fn new(given: &MlpSettings, is_plain: bool, data: &TrainingData) -> Self {
        let rows = data.rows();
        let is_regression = data.target().class_count().is_none();
        let defaults = if is_plain {
            MlpSettings::new()
                .with_hidden(vec![256, 128])
                .with_epochs(20)
                .with_batch_size(256)
                .with_learning_rate(0.001)
                .with_dropout(0.0)
                .with_weight_decay(0.0)
                .with_members(1)
        } else {
            MlpSettings::new()
                .with_hidden(vec![128; 3])
                .with_epochs((ROWS_SEEN / rows).clamp(8, 128))
                .with_batch_size((rows / 16).next_power_of_two().clamp(32, 256))
                .with_learning_rate(if is_regression { 0.1 } else { 0.04 })
                .with_dropout(0.1)
                .with_weight_decay(0.02)
                .with_members(if rows <= 20_000 { 6 } else { 4 })
        };
        Self { settings: given.or(&defaults), is_plain }
    }

    pub(super) fn members(&self) -> usize {
        chosen(self.settings.members())
    }

    pub(super) fn trainer(&self) -> Trainer {
        Trainer::new()
            .with_epochs(self.epochs())
            .with_batch_size(chosen(self.settings.batch_size()))
            .with_learning_rate(chosen(self.settings.learning_rate()))
            .with_schedule(if self.is_plain {
                Schedule::constant()
            } else {
                Schedule::four_cycles()
            })
    }

    pub(super) fn epochs(&self) -> usize {
        chosen(self.settings.epochs())
    }

    pub(super) fn model(&self, data: &TrainingData) -> Sequential {
        let counts = data.samples().category_counts();
        let classes = data.target().class_count();
        let optimizer = AdamW::new().with_weight_decay(chosen(self.settings.weight_decay()));
        let optimizer = if self.is_plain { optimizer } else { optimizer.with_betas([0.9, 0.95]) };
        let mut model = match classes {
            Some(_) => Sequential::new(&[counts.len()], SoftmaxCrossEntropy::new(), optimizer),
            None => Sequential::new(&[counts.len()], SquaredError::new(), optimizer),
        };
        let numbers = counts.iter().filter(|&&count| count == 0).count();
        let mut width = counts.len();
        if numbers < width {
            // From zero, a category that training never saw stays neutral.
            let embedding = Embedding::new(counts, EMBEDDING_SIZE).with_init(Init::Constant(0.0));
            width = embedding.outputs();
            model = model.with_layer(embedding);
        }
        if !self.is_plain {
            if (1..=MOST_PERIODIC).contains(&numbers) {
                let periodic = Periodic::new(width, numbers, 0.1);
                width = periodic.outputs();
                model = with_rate(model.with_layer(periodic), 0.1);
            }
            model = with_rate(model.with_layer(Scale::new(width)), 6.0);
        }
        let activation = match classes {
            _ if self.is_plain => Activation::Relu,
            Some(_) => Activation::Selu,
            None => Activation::Mish,
        };
        let dropout = chosen(self.settings.dropout());
        for next in chosen(self.settings.hidden()) {
            model = self.with_dense(model, width, next, Init::LeCun).with_layer(activation);
            if dropout > 0.0 {
                model = model.with_layer(Dropout::new(dropout));
            }
            width = next;
        }
        self.with_dense(model, width, classes.unwrap_or(1), Init::Constant(0.0))
            .with_decay_factor("bias", 0.0)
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
