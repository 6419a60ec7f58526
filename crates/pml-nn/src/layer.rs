//! What a layer has to do, and what it is given.

use crate::Parameter;
use crate::context::Memory;
use pml_model::{DynStateful, Result};
use pml_tensor::Tensor;
use std::fmt::Debug;
use std::ops::Range;

/// One step of a network, over row-major batches.
///
/// A layer holds only its settings. The network holds its parameters and a [`Context`](crate::Context)
/// its activations, so one layer serves many threads at once.
pub trait Layer: DynStateful + Debug + Send + Sync {
    /// The shape of an output row.
    ///
    /// # Errors
    /// If rows of shape `input` do not fit, or on a bad setting.
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>>;

    /// The tensors that it learns.
    fn parameters(&self) -> Vec<Parameter> {
        Vec::new()
    }

    /// Whether, in training, a row's output depends on other rows. Batches are then not divided.
    fn mixes_rows(&self) -> bool {
        false
    }

    /// Writes all of `output`. An error may name a row of the batch, counted from 1.
    ///
    /// # Errors
    /// If the layer cannot take a value, such as a category code that is out of range.
    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()>;

    /// Writes all of the gradients in `flow`, replacing what they hold.
    fn backward(&self, pass: &mut Pass<'_>, flow: Backward<'_>);
}

/// One batch on its way through one layer.
#[derive(Debug)]
pub struct Pass<'a> {
    pub(crate) rows: usize,
    /// Only training has one.
    pub(crate) seed: Option<u64>,
    pub(crate) values: &'a [f32],
    pub(crate) ranges: &'a [Range<usize>],
    /// In place of `values`, each parameter in a mapped file, where none is transposed.
    pub(crate) mapped: Option<&'a [Tensor]>,
    pub(crate) memory: &'a mut Memory,
}

impl<'a> Pass<'a> {
    /// The number of rows; at least 1.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// In training, random bits for this layer and batch, the same forward and backward. `None`
    /// when predicting.
    pub fn training_seed(&self) -> Option<u64> {
        self.seed
    }

    /// The row-major values of an entry of [`Layer::parameters`]. Panics if there is no such entry.
    pub fn parameter(&self, index: usize) -> &'a [f32] {
        match self.mapped {
            Some(tensors) => crate::table::floats(&tensors[index]),
            None => &self.values[self.ranges[index].clone()],
        }
    }

    /// `len` floats of the layer's own. What `forward` leaves there, `backward` finds.
    pub fn scratch(&mut self, len: usize) -> &mut [f32] {
        self.memory.scratch.sized(len)
    }
}

/// What [`Layer::backward`] reads and writes. Gradients are those of the batch's loss.
#[derive(Debug)]
#[non_exhaustive]
pub struct Backward<'a> {
    /// What `forward` was given.
    pub input: &'a [f32],
    /// What `forward` wrote.
    pub output: &'a [f32],
    /// The gradient of `output`.
    pub output_gradient: &'a [f32],
    /// To write: the gradient of `input`, unless no earlier layer learns.
    pub input_gradient: Option<&'a mut [f32]>,
    /// To write: the gradient of each parameter.
    pub gradients: Gradients<'a>,
}

/// The gradients of a layer's parameters.
#[derive(Debug)]
pub struct Gradients<'a> {
    pub(crate) values: &'a mut [f32],
    pub(crate) ranges: &'a [Range<usize>],
}

impl Gradients<'_> {
    /// One slice for each of the first `N` entries of [`Layer::parameters`]. Panics if there are
    /// fewer.
    pub fn split<const N: usize>(&mut self) -> [&mut [f32]; N] {
        let ranges = std::array::from_fn(|index| self.ranges[index].clone());
        self.values.get_disjoint_mut(ranges).expect("parameters do not overlap")
    }
}
