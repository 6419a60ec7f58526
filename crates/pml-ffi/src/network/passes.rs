//! Forward and backward passes, for a training loop of your own.

use super::{PmlNetwork, network_of};
use crate::arguments::Text;
use crate::json;
use crate::state::{PmlState, of_tensors};
use crate::status::{PmlStatus, return_handle};
use crate::tensor::{PmlTensor, return_tensor, tensor_of};
use pml::nn::internal::network_from_json;

/// A network from the `input` and `layers` of pml_sequential_new, with the tensors of `weights`. If
/// that is NULL, the setting `seed` draws them.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_new(
    settings: Text,
    weights: Option<&PmlState>,
    out: Option<&mut *mut PmlNetwork>,
) -> PmlStatus {
    return_handle(out, || {
        let weights = weights.map(|weights| &weights.0.tensors);
        Ok(PmlNetwork::new(network_from_json(json::object(&settings, "settings")?, weights)?))
    })
}

/// Its weights, named and shaped as in PyTorch.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_weights(
    network: Option<&PmlNetwork>,
    out: Option<&mut *mut PmlState>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlState(of_tensors(network_of(network)?.weights()))))
}

/// The outputs for a batch, as floats. In `training`, dropout draws from `seed`, and batch
/// normalisation reads the batch.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_forward(
    network: Option<&PmlNetwork>,
    input: Option<&PmlTensor>,
    training: bool,
    seed: u64,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        Ok(network_of(network)?.forward(tensor_of(input, "input")?, training.then_some(seed))?)
    })
}

/// Takes the gradient of what pml_network_forward gave in training for `input` and `seed`. The result
/// has the tensor `input_gradient`, and the children `gradients` and `statistics`. The latter holds
/// the next value of each weight that a layer tracks by itself, such as a running mean.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_backward(
    network: Option<&PmlNetwork>,
    input: Option<&PmlTensor>,
    output_gradient: Option<&PmlTensor>,
    seed: u64,
    out: Option<&mut *mut PmlState>,
) -> PmlStatus {
    return_handle(out, || {
        let output_gradient = tensor_of(output_gradient, "output_gradient")?;
        let found =
            network_of(network)?.backward(tensor_of(input, "input")?, output_gradient, seed)?;
        let mut state =
            of_tensors([("input_gradient".into(), found.input_gradient().clone())].into());
        state.children.insert("gradients".into(), of_tensors(found.gradients().clone()));
        state.children.insert("statistics".into(), of_tensors(found.statistics().clone()));
        Ok(PmlState(state))
    })
}
