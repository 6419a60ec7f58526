//! Memory: how much there is.

mod available;

pub use available::{available_memory, check_memory};
