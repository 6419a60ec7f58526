//! A network that is yet to be trained: layers, a loss and an optimizer.

use super::PmlNetwork;
use crate::arguments::Text;
use crate::json::{self};
use crate::status::{PmlStatus, free, non_null, return_handle};
use crate::tensor::PmlTensorFile;
use pml::nn::Sequential;

/// Layers in a row, with a loss and an optimizer. A PmlTrainer fits it.
pub struct PmlSequential(pub(super) Sequential);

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
        let mut model = Sequential::from_json(json::object(&settings, "settings")?)?;
        if let Some(PmlTensorFile(file)) = weights {
            let named = file
                .tensors()
                .map(|info| Ok((info.name().into(), file.tensor_widened(info.name())?)));
            model = model.with_weights(named.collect::<pml::Result<_>>()?);
        }
        model.build(0)?;
        Ok(PmlSequential(model))
    })
}

/// The network without training: with the starting weights, or else those that `seed` draws.
#[unsafe(no_mangle)]
pub extern "C" fn pml_sequential_build(
    sequential: Option<&PmlSequential>,
    seed: u64,
    out: Option<&mut *mut PmlNetwork>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlNetwork::new(non_null(sequential, "sequential")?.0.build(seed)?)))
}

/// Frees a PmlSequential.
#[unsafe(no_mangle)]
pub extern "C" fn pml_sequential_free(sequential: Option<Box<PmlSequential>>) -> PmlStatus {
    free(sequential)
}
