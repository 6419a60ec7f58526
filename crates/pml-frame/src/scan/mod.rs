//! Passes over a table that may be too large to hold, or be shared with other ranks.

mod exchange;
mod parts;
mod source;
mod survey;

pub use parts::Parts;
pub use source::TableSource;
pub use survey::Survey;
