//! Layers that another language runs during training.

use crate::{Backward, Init, Layer, NamedTensors, Parameter, Pass};
use pml_model::{Error, ErrorKind, Result, StateReader, StateWriter, Stateful};
use pml_tensor::Tensor;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Passes each batch on to such layers. A backward pass follows that layer's last forward pass.
pub trait LayerRunner: Send + Sync {
    /// The output of the layer `id` for `input`, under these `parameters`.
    ///
    /// # Errors
    /// If the layer fails, which ends the run.
    fn forward(
        &self,
        id: usize,
        parameters: NamedTensors,
        input: Tensor,
        is_training: bool,
    ) -> Result<Tensor>;

    /// The gradient of its input, and that of each parameter.
    ///
    /// # Errors
    /// If the layer fails, which ends the run.
    fn backward(&self, id: usize, output_gradient: Tensor) -> Result<(Tensor, NamedTensors)>;
}

/// What the network needs to know of such a layer. Shapes are those of a row.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ForeignSettings {
    id: usize,
    input: Vec<usize>,
    output: Vec<usize>,
    #[serde(default)]
    parameters: BTreeMap<String, Vec<usize>>,
}

/// What the foreign layers of one network share.
#[derive(Default)]
pub struct ForeignLayers {
    runner: Option<Box<dyn LayerRunner>>,
    /// A backward pass cannot fail, so its error waits here.
    failure: Mutex<Option<Error>>,
}

impl ForeignLayers {
    /// Layers that `runner` runs.
    pub fn new(runner: impl LayerRunner + 'static) -> Arc<Self> {
        Arc::new(Self { runner: Some(Box::new(runner)), failure: Mutex::default() })
    }

    /// Whether a network has such a layer, which then shares this value.
    pub fn are_used(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) > 1
    }

    /// Call it after training, since no forward pass follows the last backward pass.
    ///
    /// # Errors
    /// If a backward pass has failed.
    pub fn check(&self) -> Result<()> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    fn runner(&self) -> Result<&dyn LayerRunner> {
        self.runner.as_deref().ok_or_else(only_in_training)
    }
}

fn only_in_training() -> Error {
    let message = "a foreign layer runs only while its network trains as a job";
    Error::new(ErrorKind::Setting, message)
}

pub(crate) struct Foreign {
    pub(crate) settings: ForeignSettings,
    pub(crate) shared: Arc<ForeignLayers>,
}

impl Foreign {
    /// The elements of `found`, which must have `shape`.
    fn elements(&self, what: &str, found: &Tensor, shape: &[usize]) -> Result<Vec<f32>> {
        if found.shape() != shape {
            let message = format!(
                "layer {}: {what} must have shape {shape:?}, not {:?}",
                self.settings.id,
                found.shape()
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        found.cast(pml_tensor::DType::F32)?.to_vec()
    }

    fn try_backward(&self, rows: usize, flow: Backward<'_>) -> Result<()> {
        let ForeignSettings { id, input, output, parameters } = &self.settings;
        let later = Tensor::from_vec(flow.output_gradient.to_vec(), &batch_shape(rows, output))?;
        let (earlier, gradients) = self.shared.runner()?.backward(*id, later)?;
        let earlier = self.elements("the input's gradient", &earlier, &batch_shape(rows, input))?;
        if let Some(slots) = flow.input_gradient {
            slots.copy_from_slice(&earlier);
        }
        for ((name, shape), range) in parameters.iter().zip(flow.gradients.ranges) {
            let what = format!("the gradient of {name:?}");
            let lacking = || Error::new(ErrorKind::Shape, format!("layer {id}: {what} is missing"));
            let values = self.elements(&what, gradients.get(name).ok_or_else(lacking)?, shape)?;
            flow.gradients.values[range.clone()].copy_from_slice(&values);
        }
        Ok(())
    }
}

fn batch_shape(rows: usize, row: &[usize]) -> Vec<usize> {
    [&[rows], row].concat()
}

impl Layer for Foreign {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        if input != self.settings.input {
            let message =
                format!("it takes rows of shape {:?}, but gets {input:?}", self.settings.input);
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(self.settings.output.clone())
    }

    fn parameters(&self) -> Vec<Parameter> {
        let declared = self.settings.parameters.iter();
        declared.map(|(name, shape)| Parameter::new(name, shape, Init::Constant(0.0))).collect()
    }

    /// The layer remembers one batch between its passes, so batches are not divided.
    fn mixes_rows(&self) -> bool {
        true
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        self.shared.check()?;
        let settings = &self.settings;
        let mut parameters = NamedTensors::new();
        for (index, (name, shape)) in settings.parameters.iter().enumerate() {
            parameters
                .insert(name.clone(), Tensor::from_vec(pass.parameter(index).to_vec(), shape)?);
        }
        let input = Tensor::from_vec(input.to_vec(), &batch_shape(pass.rows(), &settings.input))?;
        let is_training = pass.training_seed().is_some();
        let found = self.shared.runner()?.forward(settings.id, parameters, input, is_training)?;
        let shape = batch_shape(pass.rows(), &settings.output);
        output.copy_from_slice(&self.elements("the output", &found, &shape)?);
        Ok(())
    }

    fn backward(&self, pass: &mut Pass<'_>, flow: Backward<'_>) {
        if let Err(error) = self.try_backward(pass.rows(), flow) {
            self.shared.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
        }
    }
}

impl Stateful for Foreign {
    const KIND: &'static str = "nn.foreign";

    fn save_state(&self, _: &mut StateWriter) -> Result<()> {
        Err(only_in_training())
    }

    fn load_state(_: &StateReader<'_>) -> Result<Self> {
        Err(only_in_training())
    }
}

impl std::fmt::Debug for Foreign {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.settings.fmt(f)
    }
}
