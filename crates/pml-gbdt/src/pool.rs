//! Reusing scratch memory across nodes, trees and threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Spare values, shelved by thread so that a thread gets back what is still in its cache.
pub(crate) struct Pool<T> {
    shelves: Vec<Shelf<T>>,
}

#[repr(align(128))]
struct Shelf<T>(Mutex<Vec<T>>);

impl<T> Pool<T> {
    pub(crate) fn new() -> Self {
        Self {
            shelves: (0..pml_tensor::threads::count()).map(|_| Shelf(Mutex::default())).collect(),
        }
    }

    /// A spare value, from another thread's shelf if need be, so that the pool does not grow.
    pub(crate) fn take(&self) -> Option<T> {
        (0..self.shelves.len()).find_map(|offset| self.shelf(offset).pop())
    }

    pub(crate) fn give(&self, value: T) {
        self.shelf(0).push(value);
    }

    fn shelf(&self, offset: usize) -> MutexGuard<'_, Vec<T>> {
        let index = (rayon::current_thread_index().unwrap_or(0) + offset) % self.shelves.len();
        self.shelves[index].0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
