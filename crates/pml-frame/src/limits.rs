//! Sizes past which input is refused with [`ErrorKind::Limit`](crate::ErrorKind::Limit).

/// The most columns in a table.
pub const MAX_COLUMNS: usize = 100_000;

/// The most bytes in one cell of a CSV file.
pub const MAX_CELL_BYTES: usize = 16 << 20;

/// The most bytes in one row of a CSV file.
pub const MAX_ROW_BYTES: usize = 128 << 20;

/// The most rows in a table that is held in memory. A stream of batches has no limit.
pub const MAX_ROWS: usize = i32::MAX as usize;

/// The most features that a one-hot encoder or TF-IDF makes from one column.
pub const MAX_ENCODED_WIDTH: usize = 10_000;

/// A compressed file may always inflate to this many bytes.
pub const MIN_INFLATED_BYTES: u64 = 256 << 20;

/// Past [`MIN_INFLATED_BYTES`], a gzip file that is read whole may inflate to this many times its
/// size. The option `max_inflated_bytes` replaces both.
pub const MAX_INFLATION: u64 = 200;

/// The most cells of sparse columns that a model which needs them dense is given.
pub const MAX_DENSIFIED_CELLS: usize = 1 << 28;
