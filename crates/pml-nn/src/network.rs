//! Layers with their weights.

use crate::buffer::Buffer;
use crate::context::Memory;
use crate::parameter::Layout;
use crate::product::transpose;
use crate::stack::Stack;
use crate::{Context, Pass, check, table};
use pml_model::{Error, ErrorKind, Result, Samples, StateReader, StateWriter, Stateful};
use pml_tensor::internal::memory::check_memory;
use pml_tensor::internal::parallel;
use pml_tensor::{DType, Rng, Tensor};
use std::collections::BTreeMap;

/// Tensors under the names that PyTorch's `nn.Sequential` gives them, such as `0.weight`.
pub type NamedTensors = BTreeMap<String, Tensor>;

/// The rows that go through the layers together when predicting.
const BLOCK_ROWS: usize = 96;
const BLOCKS_IN_A_TASK: usize = 8;

/// Layers with fixed weights. A row gives the same bits alone and in any batch.
///
/// To load one that has your own layers, pass a [`Registry`](pml_model::Registry) with them. One
/// that was loaded from a mapped file reads its weights from that file.
#[derive(Clone)]
pub struct Network {
    pub(crate) stack: Stack,
    pub(crate) layout: Layout,
    pub(crate) values: Buffer,
    /// In place of `values`, each parameter as it lies in a mapped file.
    pub(crate) mapped: Option<Vec<Tensor>>,
    inputs: usize,
    outputs: usize,
}

impl Network {
    /// It has no values yet.
    fn unfilled(stack: Stack) -> Result<Self> {
        let outputs = check::size(stack.output_shape()?)?;
        let inputs = check::size(stack.input_shape())?;
        let layout = Layout::new(stack.parameters())?;
        Ok(Self { stack, layout, values: Buffer::default(), mapped: None, inputs, outputs })
    }

    fn random(stack: Stack, seed: u64) -> Result<Self> {
        let mut network = Self::unfilled(stack)?;
        check_memory((network.layout.len * size_of::<f32>()) as u64, "the network")?;
        let values = network.values.sized(network.layout.len);
        for (index, (parameter, range)) in network.layout.iter().enumerate() {
            let values = &mut values[range];
            parameter.initialise(values, &mut Rng::new(seed).fork(index as u64));
            if let Some(at) = check::first_not_finite(values) {
                return Err(Error::setting(
                    &format!("the first value of {}", parameter.name),
                    values[at],
                    "finite",
                ));
            }
        }
        Ok(network)
    }

    /// It keeps tensors that are mapped, and copies others.
    fn with_tensors(stack: Stack, tensor: impl Fn(&str) -> Result<Tensor>) -> Result<Self> {
        let network = Self::unfilled(stack)?;
        // Every shape is checked before anything is allocated for it.
        let tensors = network.layout.parameters.iter().map(|parameter| {
            let name = &parameter.name;
            let shape = &parameter.shape;
            let found = tensor(&parameter.name)?;
            if found.shape() != shape {
                return Err(check::shape_error(format!(
                    "{name} must have shape {shape:?}, not {:?}",
                    found.shape()
                )));
            }
            Ok(found)
        });
        let tensors = tensors.collect::<Result<Vec<_>>>()?;
        let is_usable = |tensor: &Tensor| tensor.is_mapped() && tensor.as_slice::<f32>().is_some();
        if tensors.is_empty() || !tensors.iter().all(is_usable) {
            return network.filled(&tensors);
        }
        for (parameter, tensor) in network.layout.parameters.iter().zip(&tensors) {
            check_finite(&parameter.name, table::floats(tensor))?;
        }
        Ok(Self { mapped: Some(tensors), ..network })
    }

    /// With a copy of `tensors`, which have the shapes of the parameters.
    fn filled(mut self, tensors: &[Tensor]) -> Result<Self> {
        let values = self.values.sized(self.layout.len);
        for ((parameter, range), tensor) in self.layout.iter().zip(tensors) {
            let given = tensor.cast(DType::F32)?.to_vec::<f32>()?;
            check_finite(&parameter.name, &given)?;
            let values = &mut values[range];
            match parameter.shape[..] {
                [rows, columns] if parameter.is_transposed => {
                    transpose(&given, rows, columns, values)
                }
                _ => values.copy_from_slice(&given),
            }
        }
        Ok(self)
    }

    /// With weights of its own, as training needs them.
    pub(crate) fn unmapped(mut self) -> Result<Self> {
        match self.mapped.take() {
            Some(tensors) => self.filled(&tensors),
            None => Ok(self),
        }
    }

    /// With `weights`, or else those that `seed` draws.
    pub(crate) fn new(stack: Stack, weights: Option<&NamedTensors>, seed: u64) -> Result<Self> {
        let Some(weights) = weights else { return Self::random(stack, seed) };
        let network = Self::with_tensors(stack, |name| {
            let lacking = || check::shape_error(format!("the weights lack {name:?}"));
            weights.get(name).cloned().ok_or_else(lacking)
        })?;
        // PyTorch counts a batch normalisation's batches, but a fixed momentum never reads the count.
        let is_known = |name: &str| {
            name.ends_with(".num_batches_tracked")
                || network.layout.parameters.iter().any(|known| known.name == name)
        };
        match weights.keys().find(|name| !is_known(name)) {
            Some(name) => Err(check::shape_error(format!("no layer has a parameter {name:?}"))),
            None => Ok(network),
        }
    }

    /// The number of values in an input row.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The number of values in an output row.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// A copy of the parameters, named and shaped as in PyTorch: `0.weight` is `[out, in]`.
    #[doc(alias = "parameters", alias = "getStateDict")]
    pub fn weights(&self) -> NamedTensors {
        let Some(tensors) = &self.mapped else { return self.named(&self.values) };
        let names = self.layout.parameters.iter().map(|parameter| parameter.name.clone());
        names.zip(tensors.iter().cloned()).collect()
    }

    /// Cuts up `all`, which is laid out like the parameters.
    pub(crate) fn named(&self, all: &[f32]) -> NamedTensors {
        let named = self.layout.iter().map(|(parameter, range)| {
            let mut values = all[range.clone()].to_vec();
            if parameter.is_transposed {
                transpose(&all[range], parameter.shape[1], parameter.shape[0], &mut values);
            }
            let tensor = Tensor::from_vec(values, &parameter.shape).expect("laid out by its shape");
            (parameter.name.clone(), tensor)
        });
        named.collect()
    }

    /// The last layer's `f32` outputs, `[N, outputs]`: logits, if it was trained on a cross-entropy.
    ///
    /// # Errors
    /// If the width is wrong or, naming the row, if an input or an output is not finite.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        let outputs = self.predict_all(table::floats(&table::row_major(samples, self.inputs)?))?;
        match check::first_not_finite(&outputs) {
            Some(at) => Err(overflow().at_row((at / self.outputs) as u64 + 1)),
            None => Tensor::from_vec(outputs, &[samples.rows(), self.outputs]),
        }
    }

    /// What [`predict`](Self::predict) gives for one row, on this thread and without allocating.
    ///
    /// # Errors
    /// As for `predict`.
    pub fn predict_row<'a>(
        &'a self,
        row: &'a [f32],
        context: &'a mut Context,
    ) -> Result<&'a [f32]> {
        table::check_width(row.len(), self.inputs)?;
        if let Some(feature) = check::first_not_finite(row) {
            return Err(table::not_finite(feature, row[feature]));
        }
        let outputs = self.stack.forward(self.pass(1, None, &mut context.memory), row)?;
        check::first_not_finite(outputs).map_or(Ok(outputs), |_| Err(overflow()))
    }

    pub(crate) fn predict_all(&self, rows: &[f32]) -> Result<Vec<f32>> {
        let count = rows.len() / self.inputs;
        let mut outputs = vec![0.0; count * self.outputs];
        let tasks = outputs.chunks_mut(BLOCKS_IN_A_TASK * BLOCK_ROWS * self.outputs).enumerate();
        let results = parallel::map(
            count.saturating_mul(self.layout.len) > 1 << 22,
            tasks,
            |(task, outputs)| {
                let mut memory = Memory::default();
                for (block, outputs) in outputs.chunks_mut(BLOCK_ROWS * self.outputs).enumerate() {
                    let first = (task * BLOCKS_IN_A_TASK + block) * BLOCK_ROWS;
                    let count = outputs.len() / self.outputs;
                    let input = &rows[first * self.inputs..][..count * self.inputs];
                    let found = self.stack.forward(self.pass(count, None, &mut memory), input);
                    outputs.copy_from_slice(
                        found.map_err(|error| in_table(error, |row| Some(first + row)))?,
                    );
                }
                Ok(())
            },
        );
        results.into_iter().collect::<Result<()>>()?;
        Ok(outputs)
    }

    pub(crate) fn pass<'a>(
        &'a self,
        rows: usize,
        seed: Option<u64>,
        memory: &'a mut Memory,
    ) -> Pass<'a> {
        let mapped = self.mapped.as_deref();
        Pass { rows, seed, values: &self.values, ranges: &self.layout.ranges, mapped, memory }
    }
}

/// Turns the row of a batch that `error` names into that of the table.
pub(crate) fn in_table(error: Error, table_row: impl Fn(usize) -> Option<usize>) -> Error {
    match error.row().and_then(|row| table_row(row.checked_sub(1)? as usize)) {
        Some(row) => error.at_row(row as u64 + 1),
        None => error,
    }
}

fn check_finite(name: &str, values: &[f32]) -> Result<()> {
    match check::first_not_finite(values) {
        Some(at) => Err(Error::new(ErrorKind::Model, format!("{name} holds {}", values[at]))),
        None => Ok(()),
    }
}

fn overflow() -> Error {
    Error::new(ErrorKind::Data, "the network's output is not finite; scale the row as in training")
}

impl Stateful for Network {
    const KIND: &'static str = "nn.network";

    fn registry() -> pml_model::Registry {
        crate::layers::registry()
    }

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.child("layers", &self.stack)?;
        self.weights().iter().try_for_each(|(name, tensor)| state.tensor(name, tensor))
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        Self::with_tensors(state.child("layers")?, |name| state.tensor(name)).map_err(|error| {
            match error.kind() {
                ErrorKind::Model => error,
                _ => state.invalid(error),
            }
        })
    }
}

impl std::fmt::Debug for Network {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Network").field("layers", &self.stack).finish_non_exhaustive()
    }
}
