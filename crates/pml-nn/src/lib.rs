//! Feed-forward neural networks. A [`Sequential`] holds layers, a loss and an optimizer; a
//! [`Trainer`] fits it, and gives an immutable [`Network`] that threads share.
//!
//! ```
//! use pml_nn::layers::{Activation, Dense};
//! use pml_nn::{Adam, Context, Samples, Sequential, SoftmaxCrossEntropy, Target, Trainer, TrainingData};
//!
//! let corners = Samples::from_rows(&[0.0f32, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 2)?;
//! let data = TrainingData::new(corners, Target::classes(&[0, 1, 1, 0], 2)?)?;
//! let model = Sequential::new(&[2], SoftmaxCrossEntropy::new(), Adam::new())
//!     .with_layer(Dense::new(2, 16))
//!     .with_layer(Activation::Tanh)
//!     .with_layer(Dense::new(16, 2));
//! let fitted = Trainer::new().with_epochs(200).with_learning_rate(0.05).fit(&model, &data)?;
//!
//! let mut context = Context::new();
//! let logits = fitted.network().predict_row(&[1.0, 0.0], &mut context)?;
//! assert!(logits[1] > logits[0]);
//! # Ok::<(), pml_nn::Error>(())
//! ```
#![warn(clippy::missing_errors_doc)]

/// Runs plain loops that the compiler vectorises for this CPU. `$fused` tells whether it has a
/// fused multiply-add.
macro_rules! vectorized {
    (|$fused:pat_param| $body:expr) => {
        pml_tensor::internal::simd::vectorize(
            #[inline(always)]
            move |$fused| $body,
        )
    };
}

mod buffer;
mod check;
mod context;
mod foreign;
mod json;
mod layer;
pub mod layers;
mod loss;
mod manual_pass;
mod network;
mod optimizer;
mod parameter;
mod product;
mod sequential;
mod shard;
mod stack;
mod table;
mod train;

pub use context::Context;
pub use layer::{Backward, Gradients, Layer, Pass};
pub use loss::{AbsoluteError, BinaryCrossEntropy, Huber, Loss, SoftmaxCrossEntropy, SquaredError};
pub use manual_pass::Backpropagated;
pub use network::{NamedTensors, Network};
pub use optimizer::{Adam, AdamW, Optimizer, RmsProp, Sgd, Step};
pub use parameter::{Init, Parameter};
pub use pml_model::metrics::Metric;
pub use pml_model::{Control, Error, ErrorKind, Monitor, Result, Samples, Target, TrainingData};
pub use pml_tensor::Tensor;
pub use sequential::Sequential;
pub use train::{Checkpoint, Decision, Epoch, Fitted, History, Schedule, Trainer};

/// Shared with the other PML crates. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::check::check_epochs;
    pub use crate::foreign::{ForeignLayers, LayerRunner};
    pub use crate::json::{network_from_json, sequential_from_json};
    pub use crate::train::{with_spool, with_time_limit};
}
