//! The C interface of PML. It is declared here alone: `include/pml.h` is generated from these
//! functions and their comments, and opens with the rules that all of them share.
//! That header is the interface. The Rust items are public only for its tests, and may change.
//!
//! Handles cross as `Option<&T>` and `Option<Box<T>>`, which have the layout of a nullable pointer.
//! So only a function that takes an array is `unsafe`.
#![allow(unsafe_code)]
#![allow(clippy::missing_safety_doc, reason = "the header states the one contract for pointers")]

mod arguments;
mod buffer;
mod columns;
mod dataset;
mod gbdt;
mod job;
mod json;
mod json_cell;
mod library;
mod network;
mod pipeline;
mod rows;
mod state;
mod status;
mod tensor;
mod training_data;
mod tree_learner;

#[doc(hidden)]
pub use arguments::Text;
#[doc(hidden)]
pub use {buffer::*, dataset::*, gbdt::*, job::*, library::*, network::*, pipeline::*};
#[doc(hidden)]
pub use {rows::*, state::*, status::*, tensor::*, training_data::*, tree_learner::*};
