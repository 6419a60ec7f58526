//! Networks with weights.

use crate::PmlBuffer;
use crate::arguments::Text;
use crate::state::{PmlState, open, state_of};
use crate::status::{Outcome, PmlStatus, call, free, non_null, return_handle};
use crate::tensor::{PmlTensor, return_tensor};
use crate::training_data::samples_of;
use pml::Registry;
use pml::model::DynStateful;
use pml::nn::{History, Metric, Network};
use serde_json::json;

/// A network with its weights. For tables, use a PmlPipeline with the model "mlp".
pub struct PmlNetwork {
    pub(crate) network: Network,
    /// Only a network that came from a trainer has one.
    pub(crate) history: Option<History>,
    /// The metric that picked the best epoch.
    pub(super) metric: Option<Metric>,
}

impl PmlNetwork {
    pub(super) fn new(network: Network) -> Self {
        Self { network, history: None, metric: None }
    }
}

pub(super) fn network_of(handle: Option<&PmlNetwork>) -> Outcome<&Network> {
    Ok(&non_null(handle, "network")?.network)
}

/// The last layer's outputs, as floats of shape (N, outputs). Under a cross-entropy loss they are
/// logits, which the operation "softmax" (or "sigmoid", for one output) turns into probabilities.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_predict(
    network: Option<&PmlNetwork>,
    samples: Option<&PmlTensor>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(network_of(network)?.predict(&samples_of(samples)?)?))
}

/// JSON: `inputs`, `outputs` and `history`. That is null unless this handle came from a trainer, and
/// has `best_epoch` and each epoch's `training_loss`, `validation_loss`, `learning_rates` and `scores`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_describe(
    network: Option<&PmlNetwork>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let PmlNetwork { network, history, metric } = non_null(network, "network")?;
        let history = history.as_ref().map(|history| {
            json!({
                "training_loss": history.training_loss(),
                "validation_loss": history.validation_loss(),
                "learning_rates": history.learning_rates(),
                "scores": metric.and_then(|metric| history.scores(metric)),
                "best_epoch": history.best_epoch(),
            })
        });
        let inputs = network.inputs();
        let outputs = network.outputs();
        PmlBuffer::json(&json!({ "inputs": inputs, "outputs": outputs, "history": history }))
    })
}

/// Saves atomically to `folder`, whose state.safetensors is then a PyTorch state_dict.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_save(network: Option<&PmlNetwork>, folder: Text) -> PmlStatus {
    call(|| {
        pml::store::save(network_of(network)?, folder.path("folder")?)?;
        Ok(())
    })
}

/// Loads what pml_network_save wrote.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_load(folder: Text, out: Option<&mut *mut PmlNetwork>) -> PmlStatus {
    return_handle(out, || Ok(PmlNetwork::new(pml::store::load(folder.path("folder")?)?)))
}

/// Like pml_network_load, but the weights stay in their file: see pml_pipeline_open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_network_load_mapped(
    folder: Text,
    out: Option<&mut *mut PmlNetwork>,
) -> PmlStatus {
    return_handle(out, || {
        // SAFETY: C promises that the files are left alone.
        let saved = unsafe { open(&folder, true) }?;
        Ok(PmlNetwork::new(saved.load(&Registry::new())?))
    })
}

/// What pml_network_save would write, to be saved inside another part. Its tensors are the weights.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_to_state(
    network: Option<&PmlNetwork>,
    out: Option<&mut *mut PmlState>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlState(network_of(network)?.to_state()?)))
}

/// Builds and validates a network from such a part.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_from_state(
    state: Option<&PmlState>,
    out: Option<&mut *mut PmlNetwork>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlNetwork::new(state_of(state)?.load(&Registry::new())?)))
}

/// Frees a network.
#[unsafe(no_mangle)]
pub extern "C" fn pml_network_free(network: Option<Box<PmlNetwork>>) -> PmlStatus {
    free(network)
}
