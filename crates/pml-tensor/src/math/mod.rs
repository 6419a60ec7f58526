//! Arithmetic, functions, reductions and sorting.

mod axes;
mod binary;
mod float;
mod fold;
pub mod lane;
mod number;
mod order;
mod reduce;
mod softmax;
mod unary;
mod wide_sum;

pub use axes::Axes;
