//! What the readers of all formats share: their options, their input and their result.

pub(crate) mod file;
pub(crate) mod input;
pub(crate) mod options;
mod part;
mod request;

pub use options::ReadOptions;
pub(crate) use part::{Numbers, Part, Position};
pub(crate) use request::{Request, TypeRequest};
