//! The built-in layers.

mod activation;
mod dense;
mod dropout;
mod embedding;
mod flatten;
mod normalise;
mod periodic;
mod residual;
mod scale;
mod softmax;

pub use activation::Activation;
pub use dense::Dense;
pub use dropout::Dropout;
pub use embedding::Embedding;
pub use flatten::Flatten;
pub use normalise::{BatchNorm, LayerNorm};
pub use periodic::Periodic;
pub use residual::Residual;
pub use scale::Scale;
pub use softmax::Softmax;

use crate::Layer;
use pml_model::Registry;

/// The built-in layers.
pub(crate) fn registry() -> Registry {
    macro_rules! of {
        ($($layer:ty),*) => { Registry::new()$(.with::<dyn Layer, $layer>(|layer| Box::new(layer)))* };
    }
    of!(
        Activation, BatchNorm, Dense, Dropout, Embedding, Flatten, LayerNorm, Periodic, Residual,
        Scale, Softmax
    )
}

/// Adds `values` to `sums`.
#[inline(always)]
fn add_to(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
