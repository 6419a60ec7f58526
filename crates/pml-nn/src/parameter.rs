//! What a layer learns, and how it starts.

use crate::buffer::LINE;
use crate::check;
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::Rng;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How a parameter's first values are drawn. The fan-in is the length of its last axis, and the
/// fan-out that of its first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Init {
    /// Normal with variance `2 / fan_in`, for ReLU.
    He,
    /// Uniform with variance `2 / (fan_in + fan_out)`, for tanh and sigmoid.
    Xavier,
    /// Normal with variance `1 / fan_in`, for SELU.
    LeCun,
    /// Normal with this standard deviation.
    Normal(f64),
    /// Uniform within this distance of 0.
    Uniform(f64),
    /// This value everywhere.
    Constant(f64),
}

/// A named tensor that a layer asks its network to hold.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub(crate) name: String,
    pub(crate) shape: Vec<usize>,
    init: Init,
    /// Whether the layer sees this matrix with its axes swapped.
    pub(crate) is_transposed: bool,
    pub(crate) is_statistic: bool,
}

impl Parameter {
    /// A parameter that the optimizer learns. Layer 3's `weight` is saved as `3.weight`.
    pub fn new(name: impl Into<String>, shape: &[usize], init: Init) -> Self {
        Self {
            name: name.into(),
            shape: shape.into(),
            init,
            is_transposed: false,
            is_statistic: false,
        }
    }

    /// A value that the layer tracks by itself, such as a running mean. In place of a gradient,
    /// `backward` writes its next value; the mean over the shards of a batch is kept.
    pub fn statistic(name: impl Into<String>, shape: &[usize], init: Init) -> Self {
        Self { is_statistic: true, ..Self::new(name, shape, init) }
    }

    pub(crate) fn transposed(self) -> Self {
        Self { is_transposed: true, ..self }
    }

    pub(crate) fn initialise(&self, values: &mut [f32], rng: &mut Rng) {
        let fan_out = self.shape[0] as f64;
        let fan_in = self.shape[self.shape.len() - 1] as f64;
        values.fill_with(|| match self.init {
            Init::He => rng.normal() * (2.0 / fan_in).sqrt(),
            Init::Xavier => (2.0 * rng.uniform() - 1.0) * (6.0 / (fan_in + fan_out)).sqrt(),
            Init::LeCun => rng.normal() / fan_in.sqrt(),
            Init::Normal(deviation) => rng.normal() * deviation,
            Init::Uniform(bound) => (2.0 * rng.uniform() - 1.0) * bound,
            Init::Constant(value) => value,
        } as f32);
    }
}

/// Where each parameter lies in the one buffer that holds them all. Gradients are laid out alike,
/// so one pass over the buffers updates a whole network.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) ranges: Vec<Range<usize>>,
    pub(crate) len: usize,
}

impl Layout {
    pub(crate) fn new(parameters: Vec<Parameter>) -> Result<Self> {
        let mut ranges = Vec::new();
        let mut len = 0;
        let mut names = std::collections::BTreeSet::new();
        for Parameter { name, shape, .. } in &parameters {
            if !names.insert(name) {
                return Err(check::shape_error(format!("two parameters are called {name:?}")));
            }
            let end = len + check::size(shape).map_err(|error| error.context(name))?;
            if end > check::MAX_VALUES {
                let message = "the network has over 2^28 parameters; make it narrower";
                return Err(Error::new(ErrorKind::Limit, message));
            }
            ranges.push(len..end);
            len = end.next_multiple_of(LINE);
        }
        Ok(Self { parameters, ranges, len })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Parameter, Range<usize>)> {
        self.parameters.iter().zip(self.ranges.iter().cloned())
    }
}
