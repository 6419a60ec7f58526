//! A network, its loss and its optimizer by name.

use super::layers::{LayerList, LayerSettings};
use crate::Result;
use crate::foreign::ForeignLayers;
use crate::{
    AbsoluteError, Adam, AdamW, BinaryCrossEntropy, Huber, Loss, RmsProp, Sequential, Sgd,
    SoftmaxCrossEntropy, SquaredError,
};
use pml_model::internal::json::{Given, Named, parse_settings};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::Arc;

impl Sequential {
    /// From a JSON object with the shape of a row as `input`, then `layers`, `loss` and `optimizer`.
    /// `docs/c.md` lists their names and settings.
    ///
    /// # Errors
    /// On an unknown name or setting. Whether the layers fit shows in [`build`](Self::build).
    pub fn from_json(json: &str) -> Result<Self> {
        sequential_from_json(json, &Arc::default())
    }
}

/// [`Sequential::from_json`], with what runs its foreign layers.
///
/// # Errors
/// As for `from_json`.
pub fn sequential_from_json(json: &str, foreign: &Arc<ForeignLayers>) -> Result<Sequential> {
    let settings: Settings = parse_settings(json, "settings")?;
    let mut model = (settings.loss.0.start(&settings.input, settings.optimizer.0))
        .append_all(settings.layers, foreign)
        .given(settings.class_weights, Sequential::with_class_weights)
        .given(settings.gradient_clipping, Sequential::with_gradient_clipping);
    for (group, factor) in settings.rate_factor {
        model = model.with_rate_factor(group, factor);
    }
    for (group, factor) in settings.decay_factor {
        model = model.with_decay_factor(group, factor);
    }
    Ok(model)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    input: Vec<usize>,
    layers: Vec<Named<LayerSettings>>,
    loss: Named<LossSettings>,
    optimizer: Named<OptimizerSettings>,
    class_weights: Option<Vec<f64>>,
    gradient_clipping: Option<f64>,
    #[serde(default)]
    rate_factor: BTreeMap<String, f64>,
    #[serde(default)]
    decay_factor: BTreeMap<String, f64>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum LossSettings {
    SquaredError {},
    AbsoluteError {},
    Huber { delta: f64 },
    BinaryCrossEntropy { label_smoothing: Option<f64> },
    SoftmaxCrossEntropy { label_smoothing: Option<f64> },
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum OptimizerSettings {
    Sgd {
        momentum: Option<f64>,
        nesterov: Option<bool>,
        weight_decay: Option<f64>,
    },
    Adam {
        betas: Option<[f64; 2]>,
        epsilon: Option<f64>,
        weight_decay: Option<f64>,
    },
    AdamW {
        betas: Option<[f64; 2]>,
        epsilon: Option<f64>,
        weight_decay: Option<f64>,
    },
    RmsProp {
        alpha: Option<f64>,
        epsilon: Option<f64>,
        momentum: Option<f64>,
        weight_decay: Option<f64>,
    },
}

impl LossSettings {
    fn start(self, input: &[usize], optimizer: OptimizerSettings) -> Sequential {
        match self {
            Self::SquaredError {} => optimizer.start(input, SquaredError::new()),
            Self::AbsoluteError {} => optimizer.start(input, AbsoluteError::new()),
            Self::Huber { delta } => optimizer.start(input, Huber::new(delta)),
            Self::BinaryCrossEntropy { label_smoothing } => {
                let with = BinaryCrossEntropy::with_label_smoothing;
                optimizer.start(input, BinaryCrossEntropy::new().given(label_smoothing, with))
            }
            Self::SoftmaxCrossEntropy { label_smoothing } => {
                let with = SoftmaxCrossEntropy::with_label_smoothing;
                optimizer.start(input, SoftmaxCrossEntropy::new().given(label_smoothing, with))
            }
        }
    }
}

impl OptimizerSettings {
    fn start(self, input: &[usize], loss: impl Loss + 'static) -> Sequential {
        match self {
            Self::Sgd { momentum, nesterov, weight_decay } => {
                let optimizer = Sgd::new()
                    .given(momentum, Sgd::with_momentum)
                    .given(nesterov, Sgd::with_nesterov)
                    .given(weight_decay, Sgd::with_weight_decay);
                Sequential::new(input, loss, optimizer)
            }
            Self::Adam { betas, epsilon, weight_decay } => {
                let optimizer = Adam::new()
                    .given(betas, Adam::with_betas)
                    .given(epsilon, Adam::with_epsilon)
                    .given(weight_decay, Adam::with_weight_decay);
                Sequential::new(input, loss, optimizer)
            }
            Self::AdamW { betas, epsilon, weight_decay } => {
                let optimizer = AdamW::new()
                    .given(betas, AdamW::with_betas)
                    .given(epsilon, AdamW::with_epsilon)
                    .given(weight_decay, AdamW::with_weight_decay);
                Sequential::new(input, loss, optimizer)
            }
            Self::RmsProp { alpha, epsilon, momentum, weight_decay } => {
                let optimizer = RmsProp::new()
                    .given(alpha, RmsProp::with_alpha)
                    .given(epsilon, RmsProp::with_epsilon)
                    .given(momentum, RmsProp::with_momentum)
                    .given(weight_decay, RmsProp::with_weight_decay);
                Sequential::new(input, loss, optimizer)
            }
        }
    }
}
