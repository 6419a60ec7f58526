//! Tensors, whose handles have a front that C can read.

mod create;
mod files;
mod front;
mod math;
mod views;

pub use {create::*, files::*, front::*, math::*, views::*};
