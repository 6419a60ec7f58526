//! What the readers of all formats share: their options, their input and their result.

pub(crate) mod file;
mod format;
pub(crate) mod input;
pub(crate) mod options;
mod part;
mod request;
#[cfg(any(feature = "json", feature = "zip"))]
mod spool;
mod unpack;
#[cfg(feature = "zip")]
mod zip;

pub(crate) use format::Format;
pub use options::ReadOptions;
pub(crate) use part::{Heading, Numbers, Part, PartStream, Position};
pub(crate) use request::{Request, TypeRequest};
#[cfg(any(feature = "json", feature = "zip"))]
pub(crate) use spool::Spool;
