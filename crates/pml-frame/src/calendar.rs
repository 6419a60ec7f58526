//! Counting time from 1970.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

pub(crate) const DAY_MICROS: i64 = 86_400_000_000;
pub(crate) const EPOCH: Date = Date::constant(1970, 1, 1);

/// The calendar date and time `micros` after 1970, within the years -9999 to 9999.
pub(crate) fn civil(micros: i64) -> Option<DateTime> {
    DateTime::from(EPOCH).checked_add(SignedDuration::from_micros(micros)).ok()
}
