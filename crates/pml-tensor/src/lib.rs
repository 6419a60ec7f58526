//! Strided tensors over shared storage, with the [`Error`], [`threads`] and seeded random numbers
//! that the rest of PML builds on.
//!
//! ```
//! use pml_tensor::Tensor;
//!
//! let table = Tensor::from_vec(vec![1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0], &[3, 2])?;
//! let second_column = table.select(1, 1)?; // a view: nothing is copied
//! assert_eq!(second_column.to_vec::<f32>()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), pml_tensor::Error>(())
//! ```

mod bytes;
mod dtype;
mod error;
mod layout;
mod parallel;
mod rng;
mod simd;
mod storage;
mod tensor;
pub mod threads;
mod view;

pub use dtype::{DType, Element};
pub use error::{Error, ErrorKind, Result};
pub use rng::Rng;
pub use tensor::Tensor;

/// Shared with the other PML crates. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::bytes::{SharedBytes, from_bytes, share_bytes, write_bytes};
    pub use crate::parallel::{for_each, join, map};
    pub use crate::rng::{hash32, mix};
    pub use crate::simd::{level, levels};
    pub use crate::tensor::strided;
}
