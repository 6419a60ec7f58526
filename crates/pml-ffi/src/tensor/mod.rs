//! Tensors, whose handles have a front that C can read.

mod create;
mod files;
mod handle;
mod math;
mod views;

pub use {create::*, files::*, handle::*, math::*, views::*};
