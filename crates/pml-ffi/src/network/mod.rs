//! Networks on tensors.

mod fitted;
mod layers;
mod sequential;
mod trainer;

pub use {fitted::*, sequential::*, trainer::*};
