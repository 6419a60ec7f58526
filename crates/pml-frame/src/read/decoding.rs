//! Guards around the decoders of binary formats.

use crate::{Error, ErrorKind, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(super) fn damaged(format: &str, why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Parse, format!("the {format} file is damaged or cut short: {why}"))
}

/// Decoders panic on some damaged files, which to a caller are errors like any other.
pub(super) fn guarded<T>(format: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(damaged(format, "it cannot be decoded")))
}

/// Fails if a columnar file of `len` bytes would take too many once it is `inflated`.
#[cfg(any(feature = "feather", feature = "parquet"))]
pub(super) fn check_inflation(inflated: u64, len: u64, options: &crate::ReadOptions) -> Result<()> {
    /// Run-length coding lets an honest file inflate far more than gzip does.
    const MAX_INFLATION: u64 = 10_000;
    let by_size = len.saturating_mul(MAX_INFLATION).max(crate::limits::MIN_INFLATED_BYTES);
    let limit = options.max_inflated_bytes.unwrap_or(by_size);
    if inflated > limit {
        return Err(crate::io::input::inflates_too_far(limit));
    }
    Ok(())
}
