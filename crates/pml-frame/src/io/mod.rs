//! What the readers of all formats share: their options, their input and their result.

pub(crate) mod file;
pub(crate) mod input;
pub(crate) mod options;
mod part;
mod request;

pub use options::ReadOptions;
pub(crate) use part::{Heading, Numbers, Part, Position};
pub(crate) use request::{Request, TypeRequest};

#[cfg(not(feature = "parquet"))]
pub(crate) fn no_parquet() -> crate::Error {
    let message = "this is a Parquet file, and this build lacks the feature `parquet`";
    crate::Error::new(crate::ErrorKind::Setting, message)
}
