//! Matrix products and decompositions. Only this module names faer, and always calls it serially.

mod decompose;
mod gemm;
mod matmul;

pub use decompose::{Eigen, Svd};
