//! Networks with weights.

use crate::PmlBuffer;
use crate::arguments::Text;
use crate::status::{PmlStatus, call, free, non_null, return_handle};
use crate::tensor::{PmlTensor, return_tensor};
use crate::training_data::samples_of;
use pml::nn::Network;
use serde_json::{Value, json};

/// A network with its weights. For tables, use a PmlPipeline with the model "mlp".
pub struct PmlNetwork {
    pub(super) network: Network,
    pub(super) history: Value,
}

impl PmlNetwork {
    pub(super) fn new(network: Network) -> Self {
        Self { network, history: Value::Null }
    }
}

/// The last layer's outputs, as floats of shape (N, outputs). Under a cross-entropy loss they are
/// logits, which the operation "softmax" (or "sigmoid", for one output) turns into probabilities.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_predict(
    network: Option<&PmlNetwork>,
    samples: Option<&PmlTensor>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        Ok(non_null(network, "network")?.network.predict(&samples_of(samples)?)?)
    })
}

/// JSON: `inputs`, `outputs` and `history`. That is null unless this handle came from a trainer, and
/// has `best_epoch` and each epoch's `training_loss`, `validation_loss`, `learning_rates` and `scores`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_describe(
    network: Option<&PmlNetwork>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let PmlNetwork { network, history } = non_null(network, "network")?;
        let inputs = network.inputs();
        let outputs = network.outputs();
        PmlBuffer::json(&json!({ "inputs": inputs, "outputs": outputs, "history": history }))
    })
}

/// Saves atomically to `folder`, whose state.safetensors is then a PyTorch state_dict.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_save(network: Option<&PmlNetwork>, folder: Text) -> PmlStatus {
    call(|| {
        pml::store::save(&non_null(network, "network")?.network, folder.path("folder")?)?;
        Ok(())
    })
}

/// Loads what pml_network_save wrote.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_load(folder: Text, out: Option<&mut *mut PmlNetwork>) -> PmlStatus {
    return_handle(out, || Ok(PmlNetwork::new(pml::store::load(folder.path("folder")?)?)))
}

/// Frees a network.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_free(network: Option<Box<PmlNetwork>>) -> PmlStatus {
    free(network)
}
