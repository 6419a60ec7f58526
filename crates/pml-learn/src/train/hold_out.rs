//! What the preset `auto` of either model shares in holding rows out.

use super::problem::{Problem, Rows};
use pml_frame::SplitBy;

/// The share of the rows in one hold-out.
pub(super) const HOLD_OUT: f64 = 0.2;
/// A smaller table has too few rows to spare any.
pub(super) const LEAST_ROWS: usize = 50;

/// Whether to hold no rows out, since there are few and no way of dividing them was asked for.
pub(super) fn is_too_small(problem: &Problem, rows: &Rows) -> bool {
    let is_asked = matches!(problem.split_by(), SplitBy::Time(_) | SplitBy::Group(_));
    rows.data.rows() < LEAST_ROWS && !is_asked
}
