//! Arithmetic, functions, reductions and sorting.

mod axes;
mod binary;
mod float;
mod fold;
pub mod lane;
mod number;
mod order;
mod reduce;
pub mod slices;
mod softmax;
mod unary;

pub use axes::Axes;
