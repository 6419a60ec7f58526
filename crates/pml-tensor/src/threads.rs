//! The thread pool.
//!
//! Large jobs run on one pool that starts on first use and is rebuilt in a forked child. Small
//! jobs stay on the calling thread. Work that is started inside a rayon pool stays in that pool.
//! No result depends on the number of threads.

use crate::{Error, ErrorKind, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

const MAX_THREADS: usize = 1024;

/// The size of the shared pool, or 0 before it is known.
static SIZE: AtomicUsize = AtomicUsize::new(0);
/// The shared pool, with the process that its threads live in.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

thread_local! {
    static SERIAL: Cell<bool> = const { Cell::new(false) };
}

/// How many threads a large job started here would use.
///
/// That is the size of the surrounding rayon pool, else the value given to [`set_count`], else
/// `PML_THREADS`, else the number of CPUs that affinity and quota allow.
pub fn count() -> usize {
    if SERIAL.get() {
        return 1;
    }
    if rayon::current_thread_index().is_some() {
        return rayon::current_num_threads();
    }
    if SIZE.load(Ordering::Relaxed) == 0 {
        let asked = std::env::var("PML_THREADS").ok().and_then(|text| text.trim().parse().ok());
        let size = (asked.filter(|&threads| check(threads).is_ok()))
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let _ = SIZE.compare_exchange(0, size, Ordering::Relaxed, Ordering::Relaxed);
    }
    SIZE.load(Ordering::Relaxed)
}

/// Sets the size of the shared pool, from 1 to 1,024. With 1, PML starts no thread.
pub fn set_count(threads: usize) -> Result<()> {
    check(threads)?;
    SIZE.store(threads, Ordering::Relaxed);
    Ok(())
}

/// Runs `work` with exactly `threads` threads, on a pool of its own.
pub fn with_count<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> Result<R> {
    check(threads)?;
    Ok(if threads == 1 { serially(work) } else { build(threads)?.install(work) })
}

/// Runs `work` inside the pool. Entering costs microseconds, so wrap a loop of many operations in
/// one call.
pub fn install<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    if count() == 1 || rayon::current_thread_index().is_some() {
        return work();
    }
    match shared_pool() {
        Ok(pool) => pool.install(work),
        // The system has no threads to give; the answer is the same without them.
        Err(_) => serially(work),
    }
}

pub(crate) fn serially<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            SERIAL.set(self.0);
        }
    }
    let _restore = Restore(SERIAL.replace(true));
    work()
}

pub(crate) fn shared_pool() -> Result<Arc<ThreadPool>> {
    let (process, threads) = (std::process::id(), count());
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    match slot.take() {
        Some((owner, pool)) if owner == process && pool.current_num_threads() == threads => {
            *slot = Some((owner, pool.clone()));
            return Ok(pool);
        }
        // Its threads stayed behind in the parent, perhaps holding locks that a drop would take.
        Some((owner, pool)) if owner != process => std::mem::forget(pool),
        _ => {}
    }
    let pool = Arc::new(build(threads)?);
    *slot = Some((process, pool.clone()));
    Ok(pool)
}

fn build(threads: usize) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20);
    builder.thread_name(|index| format!("pml-{index}")).build().map_err(|cause| {
        Error::new(ErrorKind::Limit, format!("cannot start {threads} threads: {cause}"))
    })
}

fn check(threads: usize) -> Result<()> {
    match threads {
        1..=MAX_THREADS => Ok(()),
        _ => Err(Error::setting("threads", threads, "from 1 to 1024")),
    }
}
