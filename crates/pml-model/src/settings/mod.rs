//! Settings that are declared once, and so have one name, default and range in Rust, JSON and the
//! command line.

mod declare;
pub(crate) mod json;
mod range;
mod spec;

pub use range::Range;
pub use spec::{Declared, SettingKind, SettingSpec};
