//! A network that is yet to be trained: layers, a loss and an optimizer.

use super::PmlNetwork;
use crate::arguments::Text;
use crate::json;
use crate::state::PmlState;
use crate::status::{Outcome, PmlStatus, free, non_null, return_handle};
use crate::tensor::PmlTensorFile;
use pml::model::internal::json::Given;
use pml::nn::internal::{ForeignLayers, sequential_from_json};
use pml::nn::{NamedTensors, Network, Sequential};
use std::sync::Arc;

/// Layers in a row, with a loss and an optimizer. A PmlTrainer fits it.
#[derive(Clone)]
pub struct PmlSequential {
    /// Each job builds the model anew, with its own way to reach the foreign layers.
    settings: String,
    weights: Option<NamedTensors>,
}

impl PmlSequential {
    pub(crate) fn model(&self, foreign: &Arc<ForeignLayers>) -> pml::Result<Sequential> {
        let model = sequential_from_json(&self.settings, foreign)?;
        Ok(model.given(self.weights.clone(), Sequential::with_weights))
    }

    fn build(&self, seed: u64) -> pml::Result<Network> {
        self.model(&Arc::default())?.build(seed)
    }

    fn checked(self) -> Outcome<Self> {
        self.build(0)?;
        Ok(self)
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
    return_handle(out, || {
        let settings = json::object(&settings, "settings")?.into();
        let weights = weights.map(|PmlTensorFile(file)| {
            let names = file.tensors().map(|info| info.name());
            names
                .map(|name| Ok((name.into(), file.tensor_widened(name)?)))
                .collect::<pml::Result<_>>()
        });
        PmlSequential { settings, weights: weights.transpose()? }.checked()
    })
}

/// A copy of `sequential` that starts from the tensors of `weights`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_sequential_with_weights(
    sequential: Option<&PmlSequential>,
    weights: Option<&PmlState>,
    out: Option<&mut *mut PmlSequential>,
) -> PmlStatus {
    return_handle(out, || {
        let settings = non_null(sequential, "sequential")?.settings.clone();
        let weights = Some(non_null(weights, "weights")?.0.tensors.clone());
        PmlSequential { settings, weights }.checked()
    })
}

/// The network without training: with the starting weights, or else those that `seed` draws.
#[unsafe(no_mangle)]
pub extern "C" fn pml_sequential_build(
    sequential: Option<&PmlSequential>,
    seed: u64,
    out: Option<&mut *mut PmlNetwork>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlNetwork::new(non_null(sequential, "sequential")?.build(seed)?)))
}

/// Frees a PmlSequential.
#[unsafe(no_mangle)]
pub extern "C" fn pml_sequential_free(sequential: Option<Box<PmlSequential>>) -> PmlStatus {
    free(sequential)
}
