//! The values that a numeric setting allows.

use crate::{Error, Result};
use std::fmt::{self, Display};

/// The values that a numeric setting allows. It displays as the end of "it must be ...".
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    /// Whole numbers, both ends included.
    Counts(usize, usize),
    /// Whole numbers from 1.
    AtLeastOne,
    /// Both ends excluded.
    Between(f64, f64),
    /// Above 0 and at most 1.
    Share,
    /// 0 or more, and below 1.
    BelowOne,
    /// Finite and above 0.
    Positive,
    /// Finite and 0 or more.
    NonNegative,
}

impl Range {
    /// Checks the `value` of the setting `name`, which the user gave as `shown`.
    ///
    /// # Errors
    /// If it is out of range, as NaN always is.
    pub fn check(self, name: &str, value: f64, shown: impl Display) -> Result<()> {
        let is_allowed = match self {
            Self::Counts(min, max) => (min as f64..=max as f64).contains(&value),
            Self::AtLeastOne => value >= 1.0,
            Self::Between(low, high) => low < value && value < high,
            Self::Share => 0.0 < value && value <= 1.0,
            Self::BelowOne => (0.0..1.0).contains(&value),
            Self::Positive => value.is_finite() && value > 0.0,
            Self::NonNegative => value.is_finite() && value >= 0.0,
        };
        if is_allowed { Ok(()) } else { Err(Error::setting(name, shown, &self.to_string())) }
    }
}

impl Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Counts(min, max) => write!(f, "from {min} to {max}"),
            Self::AtLeastOne => f.write_str("1 or more"),
            Self::Between(low, high) => write!(f, "between {low} and {high}"),
            Self::Share => f.write_str("above 0 and at most 1"),
            Self::BelowOne => f.write_str("0 or more, and below 1"),
            Self::Positive => f.write_str("finite and above 0"),
            Self::NonNegative => f.write_str("finite and 0 or more"),
        }
    }
}
