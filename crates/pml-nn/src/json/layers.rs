//! Layers by name.

use crate::foreign::{Foreign, ForeignLayers, ForeignSettings};
use crate::layers::{
    Activation, BatchNorm, Dense, Dropout, Embedding, Flatten, LayerNorm, Periodic, Residual,
    Scale, Softmax,
};
use crate::stack::Stack;
use crate::{Init, Layer, Sequential};
use pml_model::internal::json::{Given, Named};
use serde::Deserialize;
use std::sync::Arc;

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
    Foreign(ForeignSettings),
}

/// What layers can be appended to.
pub(super) trait LayerList: Sized {
    fn append(self, layer: impl Layer + 'static) -> Self;

    fn append_all(self, layers: Vec<Named<LayerSettings>>, shared: &Arc<ForeignLayers>) -> Self {
        layers.into_iter().fold(self, |stack, Named(layer)| layer.append_to(stack, shared))
    }
}

impl LayerList for Sequential {
    fn append(self, layer: impl Layer + 'static) -> Self {
        self.with_layer(layer)
    }
}

impl LayerList for Residual {
    fn append(self, layer: impl Layer + 'static) -> Self {
        self.with_layer(layer)
    }
}

impl LayerList for Stack {
    fn append(mut self, layer: impl Layer + 'static) -> Self {
        self.push(Arc::new(layer));
        self
    }
}

impl LayerSettings {
    fn append_to<S: LayerList>(self, stack: S, shared: &Arc<ForeignLayers>) -> S {
        match self {
            Self::Dense { inputs, outputs, init, bias } => {
                let dense = Dense::new(inputs, outputs).given(init, Dense::with_init);
                stack.append(if bias == Some(false) { dense.with_bias(None) } else { dense })
            }
            Self::Relu {} => stack.append(Activation::Relu),
            Self::LeakyRelu { slope } => stack.append(Activation::LeakyRelu(slope)),
            Self::Gelu {} => stack.append(Activation::Gelu),
            Self::Silu {} => stack.append(Activation::Silu),
            Self::Selu {} => stack.append(Activation::Selu),
            Self::Mish {} => stack.append(Activation::Mish),
            Self::Tanh {} => stack.append(Activation::Tanh),
            Self::Sigmoid {} => stack.append(Activation::Sigmoid),
            Self::Softmax {} => stack.append(Softmax::new()),
            Self::Dropout { share } => stack.append(Dropout::new(share)),
            Self::BatchNorm { width } => stack.append(BatchNorm::new(width)),
            Self::LayerNorm { width } => stack.append(LayerNorm::new(width)),
            Self::Embedding { category_counts, size, init } => stack
                .append(Embedding::new(&category_counts, size).given(init, Embedding::with_init)),
            Self::Periodic { inputs, numbers, spread } => {
                stack.append(Periodic::new(inputs, numbers, spread))
            }
            Self::Scale { width } => stack.append(Scale::new(width)),
            Self::Residual { width, layers } => {
                stack.append(Residual::new(width).append_all(layers, shared))
            }
            Self::Flatten {} => stack.append(Flatten::new()),
            Self::Foreign(settings) => stack.append(Foreign { settings, shared: shared.clone() }),
        }
    }
}
