//! Networks on tensors.

mod fitted;
mod passes;
mod sequential;
mod trainer;

pub use {fitted::*, passes::*, sequential::*, trainer::*};
