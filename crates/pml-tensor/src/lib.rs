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
//!
//! Two features are on by default: `math` (arithmetic, functions, reductions, sorting) and `linalg`
//! (matrix products and decompositions, through faer).
#![warn(clippy::missing_errors_doc)]

mod arena;
mod assign;
mod block;
mod buffer;
mod bytes;
mod combine;
mod create;
mod display;
mod dtype;
mod elementwise;
mod error;
mod fork;
mod index;
mod layout;
#[cfg(feature = "linalg")]
mod linalg;
#[cfg(feature = "math")]
mod math;
mod memory;
mod operand;
mod parallel;
mod rng;
mod simd;
mod storage;
mod tasks;
mod tensor;
pub mod threads;
mod transpose;
mod view;
mod view_mut;
mod walk;

pub use arena::Arena;
pub use dtype::{DType, Element};
pub use error::{Error, ErrorKind, Result};
pub use index::{Index, IndexRange};
#[cfg(feature = "linalg")]
pub use linalg::{Eigen, Svd};
#[cfg(feature = "math")]
pub use math::Axes;
pub use operand::{Operand, Output};
pub use rng::Rng;
pub use tensor::Tensor;
pub use view_mut::TensorMut;

#[cfg(all(doctest, feature = "linalg"))]
#[doc = include_str!("../../../docs/tensors.md")]
mod manual {}

/// The runtime that the other PML crates share. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    /// Tensors over raw memory.
    pub mod bytes {
        pub use crate::bytes::{from_bytes, share_bytes, write_bytes};
        pub use crate::storage::SharedBytes;
        pub use crate::tensor::strided;
    }

    /// Random bits that depend on a key alone.
    pub mod hash {
        pub use crate::rng::{hash32, mix};
    }

    /// Large arrays, and whether there is room for them.
    pub mod memory {
        pub use crate::buffer::{AlignedBuffer, BufferPart};
        pub use crate::memory::{available_memory, check_memory, format_size, resident_memory};
    }

    /// Loops on PML's thread pool. `for_each`, `map` and `join` suit jobs of a millisecond or more.
    /// `for_each_task` and `for_each_chunk` allocate less and never sleep, for shorter kernels.
    pub mod parallel {
        pub use crate::fork::ForkSafeMutex;
        pub use crate::parallel::{for_each, join, map};
        pub use crate::tasks::{for_each_chunk, for_each_task};
    }

    /// The instruction set that is chosen at run time, and kernels for it.
    pub mod simd {
        #[cfg(feature = "math")]
        pub use crate::math::lane;
        pub use crate::simd::{level, levels, prefetch, vectorize};
        pub use crate::transpose::transpose_square;
    }
}
