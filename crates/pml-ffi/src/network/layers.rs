//! Layers by name.

use crate::json::{Given, Named};
use pml::nn::layers::{
    Activation, BatchNorm, Dense, Dropout, Embedding, Flatten, LayerNorm, Periodic, Residual,
    Scale, Softmax,
};
use pml::nn::{Init, Layer, Sequential};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum LayerSettings {
    Dense { inputs: usize, outputs: usize, init: Option<Init>, bias: Option<bool> },
    Relu {},
    LeakyRelu { slope: f64 },
    Gelu {},
    Silu {},
    Selu {},
    Mish {},
    Tanh {},
    Sigmoid {},
    Softmax {},
    Dropout { share: f64 },
    BatchNorm { width: usize },
    LayerNorm { width: usize },
    Embedding { category_counts: Vec<usize>, size: usize, init: Option<Init> },
    Periodic { inputs: usize, numbers: usize, spread: f64 },
    Scale { width: usize },
    Residual { width: usize, layers: Vec<Named<LayerSettings>> },
    Flatten {},
}

/// What layers can be appended to.
pub(super) trait Stack: Sized {
    fn and(self, layer: impl Layer + 'static) -> Self;

    fn and_all(self, layers: Vec<Named<LayerSettings>>) -> Self {
        layers.into_iter().fold(self, |stack, Named(layer)| layer.append_to(stack))
    }
}

impl Stack for Sequential {
    fn and(self, layer: impl Layer + 'static) -> Self {
        self.with_layer(layer)
    }
}

impl Stack for Residual {
    fn and(self, layer: impl Layer + 'static) -> Self {
        self.with_layer(layer)
    }
}

impl LayerSettings {
    fn append_to<S: Stack>(self, stack: S) -> S {
        match self {
            Self::Dense { inputs, outputs, init, bias } => {
                let dense = Dense::new(inputs, outputs).given(init, Dense::with_init);
                stack.and(if bias == Some(false) { dense.with_bias(None) } else { dense })
            }
            Self::Relu {} => stack.and(Activation::Relu),
            Self::LeakyRelu { slope } => stack.and(Activation::LeakyRelu(slope)),
            Self::Gelu {} => stack.and(Activation::Gelu),
            Self::Silu {} => stack.and(Activation::Silu),
            Self::Selu {} => stack.and(Activation::Selu),
            Self::Mish {} => stack.and(Activation::Mish),
            Self::Tanh {} => stack.and(Activation::Tanh),
            Self::Sigmoid {} => stack.and(Activation::Sigmoid),
            Self::Softmax {} => stack.and(Softmax::new()),
            Self::Dropout { share } => stack.and(Dropout::new(share)),
            Self::BatchNorm { width } => stack.and(BatchNorm::new(width)),
            Self::LayerNorm { width } => stack.and(LayerNorm::new(width)),
            Self::Embedding { category_counts, size, init } => {
                stack.and(Embedding::new(&category_counts, size).given(init, Embedding::with_init))
            }
            Self::Periodic { inputs, numbers, spread } => {
                stack.and(Periodic::new(inputs, numbers, spread))
            }
            Self::Scale { width } => stack.and(Scale::new(width)),
            Self::Residual { width, layers } => stack.and(Residual::new(width).and_all(layers)),
            Self::Flatten {} => stack.and(Flatten::new()),
        }
    }
}
