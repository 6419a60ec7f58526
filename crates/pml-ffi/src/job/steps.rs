//! The queue from a job's thread to its caller.
//!
//! Waiting on a channel would give the caller's thread a handle that valgrind reports as lost.

use pml::model::internal::State;
use std::collections::VecDeque;
use std::ffi::CString;
use std::sync::mpsc::Sender;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub(super) struct Report {
    pub(super) stage: CString,
    pub(super) done: usize,
    pub(super) total: usize,
    pub(super) score: f64,
}

pub(super) enum Step {
    Progress(Report),
    Request { question: State, reply: Sender<State> },
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Step>,
    is_closed: bool,
}

#[derive(Default)]
pub(super) struct Steps {
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl Steps {
    /// Says whether the queue was still open.
    pub(super) fn push(&self, step: Step) -> bool {
        let mut queue = self.lock();
        if !queue.is_closed {
            queue.waiting.push_back(step);
            self.changed.notify_one();
        }
        !queue.is_closed
    }

    /// Waits for a step. There is none once the queue is closed and empty.
    pub(super) fn pop(&self) -> Option<Step> {
        let is_idle = |queue: &mut Queue| queue.waiting.is_empty() && !queue.is_closed;
        let queue = self.changed.wait_while(self.lock(), is_idle);
        queue.unwrap_or_else(PoisonError::into_inner).waiting.pop_front()
    }

    pub(super) fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_one();
    }

    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
