//! Networks on tensors.

mod fitted;
mod sequential;
mod trainer;

pub use {fitted::*, sequential::*, trainer::*};
