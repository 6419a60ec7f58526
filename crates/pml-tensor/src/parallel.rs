//! Loops that use the pool when the job is `large`, and the calling thread otherwise.
//!
//! PML never calls rayon outside these or `threads::install`: rayon's global pool would hang in a
//! forked child.

use crate::threads;
use rayon::prelude::*;

/// Calls `work` on each item, in any order.
pub fn for_each<T: Send>(large: bool, items: impl IntoIterator<Item = T>, work: impl Fn(T) + Sync) {
    map(large, items, work);
}

/// The results of `work`, in the order of the items.
pub fn map<T: Send, R: Send>(
    large: bool,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if !large || threads::count() == 1 {
        return items.into_iter().map(work).collect();
    }
    let items: Vec<T> = items.into_iter().collect();
    if items.len() < 2 {
        return items.into_iter().map(work).collect();
    }
    let work = &work;
    threads::install(|| match threads::count() {
        1 => items.into_iter().map(work).collect(),
        _ => items.into_par_iter().with_max_len(1).map(work).collect(),
    })
}

/// The results of both closures.
pub fn join<A: Send, B: Send>(
    large: bool,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if !large {
        return (first(), second());
    }
    threads::install(|| match threads::count() {
        1 => (first(), second()),
        _ => rayon::join(first, second),
    })
}
