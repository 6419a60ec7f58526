//! Memory: how much there is.

mod available;

pub(crate) use available::available_address_space;
pub use available::{available_memory, check_memory, format_size, resident_memory};
