//! What is to be trained.

use crate::shard::Shard;
use crate::stack::Stack;
use crate::table::Table;
use crate::{Layer, Loss, NamedTensors, Network, Optimizer, check};
use pml_model::{Error, ErrorKind, Result, TrainingData};
use std::sync::Arc;

/// Layers in a row, with a loss and an optimizer. A [`Trainer`](crate::Trainer) fits it.
#[derive(Clone, Debug)]
pub struct Sequential {
    stack: Stack,
    pub(crate) loss: Arc<dyn Loss>,
    pub(crate) optimizer: Arc<dyn Optimizer>,
    pub(crate) weights: Option<NamedTensors>,
    pub(crate) class_weights: Option<Vec<f64>>,
    pub(crate) rate_factors: Vec<(String, f64)>,
    pub(crate) decay_factors: Vec<(String, f64)>,
    pub(crate) most_gradient_norm: Option<f64>,
}

impl Sequential {
    /// No layers yet, for rows of shape `input`.
    pub fn new(
        input: &[usize],
        loss: impl Loss + 'static,
        optimizer: impl Optimizer + 'static,
    ) -> Self {
        Self {
            stack: Stack::new(input),
            loss: Arc::new(loss),
            optimizer: Arc::new(optimizer),
            weights: None,
            class_weights: None,
            rate_factors: Vec::new(),
            decay_factors: Vec::new(),
            most_gradient_norm: None,
        }
    }

    /// Appends a layer. If it does not fit, [`build`](Self::build) and training say so.
    #[must_use]
    pub fn with_layer(mut self, layer: impl Layer + 'static) -> Self {
        self.stack.push(Arc::new(layer));
        self
    }

    /// The number of layers so far, which is the index of the next.
    pub fn layer_count(&self) -> usize {
        self.stack.len()
    }

    /// Starts from these weights instead of random ones: [`Network::weights`], or the `state_dict`
    /// of PyTorch's `nn.Sequential`. A missing, unknown or misshapen tensor is an error.
    #[must_use]
    pub fn with_weights(mut self, weights: NamedTensors) -> Self {
        self.weights = Some(weights);
        self
    }

    /// Multiplies each row's weight by that of its class.
    #[must_use]
    pub fn with_class_weights(mut self, weights: Vec<f64>) -> Self {
        self.class_weights = Some(weights);
        self
    }

    /// Multiplies the learning rate of a group of parameters: a layer (`"2"`), a kind (`"bias"`) or
    /// one parameter (`"2.bias"`). Factors of overlapping groups multiply, and 0 freezes.
    #[must_use]
    pub fn with_rate_factor(mut self, group: impl Into<String>, factor: f64) -> Self {
        self.rate_factors.push((group.into(), factor));
        self
    }

    /// Like [`with_rate_factor`](Self::with_rate_factor), for the optimizer's weight decay.
    #[must_use]
    pub fn with_decay_factor(mut self, group: impl Into<String>, factor: f64) -> Self {
        self.decay_factors.push((group.into(), factor));
        self
    }

    /// Scales a batch's gradients down until their joint Euclidean norm is at most `norm`.
    #[must_use]
    pub fn with_gradient_clipping(mut self, norm: f64) -> Self {
        self.most_gradient_norm = Some(norm);
        self
    }

    /// The untrained network: with the weights given, or else those that `seed` draws.
    ///
    /// # Errors
    /// On a layer that does not fit the one before, with its index and both shapes.
    pub fn build(&self, seed: u64) -> Result<Network> {
        Network::new(self.stack.clone(), self.weights.as_ref(), seed)?.unmapped()
    }

    /// The loss of `data` as one training batch through [`build(seed)`](Self::build).
    ///
    /// # Errors
    /// If the layers, the loss and `data` do not fit together.
    pub fn loss(&self, data: &TrainingData, seed: u64) -> Result<f64> {
        Ok(self.backpropagate(data, seed)?.1.loss)
    }

    /// The gradients of [`loss`](Self::loss), named and shaped like the weights.
    ///
    /// # Errors
    /// If the layers, the loss and `data` do not fit together.
    pub fn gradients(&self, data: &TrainingData, seed: u64) -> Result<NamedTensors> {
        let (network, shard) = self.backpropagate(data, seed)?;
        Ok(network.gradients_and_statistics(&shard.gradients).0)
    }

    fn backpropagate(&self, data: &TrainingData, seed: u64) -> Result<(Network, Shard)> {
        let network = self.build(seed)?;
        let table = self.table(&network, data)?;
        let mut shard = Shard::new(&network);
        let rows: Vec<usize> = (0..table.rows()).collect();
        shard.run(&network, &*self.loss, &table, &rows, rows.len(), seed)?;
        Ok((network, shard))
    }

    /// `data`, once it is known to fit the network and the loss.
    pub(crate) fn table(&self, network: &Network, data: &TrainingData) -> Result<Table> {
        let classes = data.target().class_count();
        self.loss.check(network.outputs(), classes)?;
        if let Some(weights) = &self.class_weights {
            if classes != Some(weights.len()) {
                let message =
                    format!("{} class weights for {} classes", weights.len(), classes.unwrap_or(0));
                return Err(Error::new(ErrorKind::Setting, message));
            }
            weights.iter().try_for_each(|&weight| check::not_negative("a class weight", weight))?;
        }
        Table::new(data, network.inputs(), self.class_weights.as_deref())
    }
}
