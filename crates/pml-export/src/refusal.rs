//! The error for what a format cannot express.

use pml::{Error, ErrorKind};
use std::fmt::Display;

pub(crate) fn refused(format: &str, what: impl Display, remedy: impl Display) -> Error {
    Error::new(ErrorKind::Model, format!("{format} cannot express {what}; {remedy}"))
}
