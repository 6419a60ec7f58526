//! A network that is yet to be trained: layers, a loss and an optimizer.

use super::PmlNetwork;
use super::layers::{LayerSettings, Stack};
use crate::arguments::{Text, needed};
use crate::json::{self, Given, Named};
use crate::status::{PmlStatus, free, give};
use crate::tensor::PmlTensorFile;
use pml::nn::{
    AbsoluteError, Adam, AdamW, BinaryCrossEntropy, Huber, Loss, RmsProp, Sequential, Sgd,
    SoftmaxCrossEntropy, SquaredError,
};
use serde::Deserialize;
use std::collections::BTreeMap;

/// Layers in a row, with a loss and an optimizer. A PmlTrainer fits it.
pub struct PmlSequential(pub(super) Sequential);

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

/// `settings` has the shape of a row as `input`, then `layers`, `loss` and `optimizer`; docs/c.md
/// lists them. `weights` is NULL, or a file of starting weights named as in PyTorch. A layer that
/// does not fit the one before is an error.
#[unsafe(no_mangle)]
pub extern "C" fn pml_sequential_new(
    settings: Text,
    weights: Option<&PmlTensorFile>,
    out: Option<&mut *mut PmlSequential>,
) -> PmlStatus {
    give(out, || {
        let settings: Settings = json::settings(&settings, "settings")?;
        let mut model = (settings.loss.0.start(&settings.input, settings.optimizer.0))
            .and_all(settings.layers)
            .given(settings.class_weights, Sequential::with_class_weights)
            .given(settings.gradient_clipping, Sequential::with_gradient_clipping);
        for (group, factor) in settings.rate_factor {
            model = model.with_rate_factor(group, factor);
        }
        for (group, factor) in settings.decay_factor {
            model = model.with_decay_factor(group, factor);
        }
        if let Some(PmlTensorFile(file)) = weights {
            let named = file
                .tensors()
                .map(|info| Ok((info.name().into(), file.tensor_widened(info.name())?)));
            model = model.with_weights(named.collect::<pml::Result<_>>()?);
        }
        model.build(0)?;
        Ok(PmlSequential(model))
    })
}

/// The network without training: with the starting weights, or else those that `seed` draws.
#[unsafe(no_mangle)]
pub extern "C" fn pml_sequential_build(
    sequential: Option<&PmlSequential>,
    seed: u64,
    out: Option<&mut *mut PmlNetwork>,
) -> PmlStatus {
    give(out, || Ok(PmlNetwork::new(needed(sequential, "sequential")?.0.build(seed)?)))
}

/// Frees a PmlSequential.
#[unsafe(no_mangle)]
pub extern "C" fn pml_sequential_free(sequential: Option<Box<PmlSequential>>) -> PmlStatus {
    free(sequential)
}
