//! What an engine such as MPI provides.

use crate::Result;

/// How [`Collective::all_reduce`] combines the ranks' values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// Their sum, which does not overflow.
    Sum,
    /// The greatest.
    Max,
}

/// What moves bytes between the ranks of a job, such as MPI. PML opens no connection itself.
///
/// All ranks make the same calls in the same order, one at a time, from any thread. Once a rank is
/// lost, the others' calls must fail or their processes end. PML passes its own errors on by itself.
/// Ranks that share a process each need a pool of their own, from `threads::with_count`.
pub trait Collective: Send + Sync {
    /// This one's place among the ranks, from 0.
    fn rank(&self) -> usize;

    /// The number of ranks.
    fn size(&self) -> usize;

    /// Replaces each of `values` by its `reduction` over the ranks, which all give as many.
    ///
    /// # Errors
    /// If a rank cannot be reached.
    fn all_reduce(&self, values: &mut [i64], reduction: Reduction) -> Result<()>;

    /// Every rank's `bytes`, in the order of the ranks. Their lengths may differ.
    ///
    /// # Errors
    /// If a rank cannot be reached.
    fn all_gather(&self, bytes: &[u8]) -> Result<Vec<Vec<u8>>>;
}
