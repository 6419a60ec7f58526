//! A process-wide lock that a `fork` cannot leave held.

use once_cell::race::OnceBox;
use std::sync::{Mutex, PoisonError};

/// WebAssembly has no processes, and asking for one would panic.
pub(crate) fn process_id() -> u32 {
    if cfg!(target_family = "wasm") { 0 } else { std::process::id() }
}

/// A mutex for a `static`. A forked child gets a lock of its own, since the thread that held the
/// parent's did not come along. It keeps the value if nobody held it, and else starts from the
/// default.
#[derive(Default)]
pub struct ForkSafeMutex<T> {
    first: OnceBox<Generation<T>>,
}

/// The lock of one process in a line of forks. Adding one never blocks.
struct Generation<T> {
    process: u32,
    /// `None` before its first use, and once a child has taken it.
    value: Mutex<Option<T>>,
    child: OnceBox<Generation<T>>,
}

impl<T: Default> ForkSafeMutex<T> {
    /// A mutex whose value starts as the default.
    pub const fn new() -> Self {
        Self { first: OnceBox::new() }
    }

    /// Runs `work` on the value, while no other thread does.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let process = process_id();
        let create =
            || Box::new(Generation { process, value: Mutex::new(None), child: OnceBox::new() });
        let mut parent = None;
        let mut own = self.first.get_or_init(create);
        // An ancestor that has ended may have had this process's id.
        while own.process != process || own.child.get().is_some() {
            parent = Some(own);
            own = own.child.get_or_init(create);
        }
        let inherited = || parent?.value.try_lock().ok()?.take();
        let mut value = own.value.lock().unwrap_or_else(PoisonError::into_inner);
        work(value.get_or_insert_with(|| inherited().unwrap_or_default()))
    }
}

#[cfg(all(test, target_os = "linux"))]
#[allow(unsafe_code)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    /// What a forked child finds in `mutex`, or `None` if it hangs.
    fn in_child(mutex: &ForkSafeMutex<i32>) -> Option<i32> {
        let mut status = 0;
        // SAFETY: the child only allocates, which the C library allows, and ends without unwinding.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(60);
                libc::_exit(mutex.with(|value| *value));
            }
            assert_eq!(libc::waitpid(child, &mut status, 0), child);
        }
        libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status))
    }

    #[test]
    fn a_child_keeps_a_free_value_and_starts_afresh_from_a_held_one() {
        let mutex = ForkSafeMutex::new();
        mutex.with(|value| *value = 7);
        assert_eq!(in_child(&mutex), Some(7));

        let barrier = Barrier::new(2);
        let found = std::thread::scope(|scope| {
            scope.spawn(|| mutex.with(|_| [barrier.wait(), barrier.wait()]));
            barrier.wait();
            let found = in_child(&mutex);
            barrier.wait();
            found
        });
        assert_eq!(found, Some(0));
        assert_eq!(mutex.with(|value| *value), 7);
    }
}
