//! The thread pool.
//!
//! Large jobs run on one pool that starts on first use and is rebuilt in a forked child. Small
//! jobs stay on the calling thread. Work that is started inside a rayon pool stays in that pool.
//! No result depends on the number of threads.

use crate::fork::{ForkSafeMutex, process_id};
use crate::memory::available_address_space;
use crate::{Error, ErrorKind, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

const MAX_THREADS: usize = 1024;
const VALID_COUNTS: &str = "from 1 to 1024";
const VARIABLE: &str = "PML_THREADS";
/// More threads for each CPU only wait for one another, and waking them slows a small job.
const MAX_THREADS_PER_CPU: usize = 2;
/// So few threads do no harm on any machine.
const HARMLESS_THREADS: usize = 8;
const STACK_BYTES: usize = 8 << 20;
/// The address space that a thread takes: its stack, and the arena that glibc's `malloc` gives it.
const RESERVED_BYTES: u64 = STACK_BYTES as u64 + (64 << 20);

/// The count that [`set_count`] was given, or 0.
static CHOSEN: AtomicUsize = AtomicUsize::new(0);
/// The count that the environment gives, or 0 before it is known.
static DEFAULT: AtomicUsize = AtomicUsize::new(0);
static POOL: ForkSafeMutex<Option<SharedPool>> = ForkSafeMutex::new();

struct SharedPool {
    /// The process that its threads live in.
    process: u32,
    /// The count that it was built for. It may have fewer threads.
    count: usize,
    pool: Arc<ThreadPool>,
}

thread_local! {
    static SERIAL: Cell<bool> = const { Cell::new(false) };
}

/// The most threads that a large job started here would use.
///
/// That is the size of the surrounding rayon pool, else the value given to [`set_count`], else
/// `PML_THREADS`, else the number of CPUs that affinity and quota allow. It passes over a bad
/// `PML_THREADS`, which [`try_count`] reports.
///
/// Whatever the count, the shared pool has at most two threads for each CPU, or 8 if that is more.
/// Under a limit on the address space, its threads take at most half of what is left.
pub fn count() -> usize {
    if let Some(count) = count_from_program() {
        return count;
    }
    if DEFAULT.load(Ordering::Relaxed) == 0 {
        let count = count_from_variable().ok().flatten().unwrap_or_else(cpus);
        DEFAULT.store(count, Ordering::Relaxed);
    }
    DEFAULT.load(Ordering::Relaxed)
}

/// Like [`count`], but strict. Training calls it, and scoring does not.
///
/// # Errors
///
/// If `PML_THREADS` decides the count, and is neither from 1 to 1,024 nor empty or 0, which stand
/// for the default.
pub fn try_count() -> Result<usize> {
    if count_from_program().is_none() {
        count_from_variable()?;
    }
    Ok(count())
}

fn count_from_program() -> Option<usize> {
    if SERIAL.get() {
        return Some(1);
    }
    if rayon::current_thread_index().is_some() {
        return Some(rayon::current_num_threads());
    }
    Some(CHOSEN.load(Ordering::Relaxed)).filter(|&count| count > 0)
}

fn count_from_variable() -> Result<Option<usize>> {
    let value = std::env::var_os(VARIABLE).unwrap_or_default();
    let text = value.to_string_lossy();
    match text.trim().parse() {
        Ok(count @ 1..=MAX_THREADS) => Ok(Some(count)),
        Ok(0) => Ok(None),
        _ if text.trim().is_empty() => Ok(None),
        _ => Err(Error::setting(VARIABLE, format!("{text:?}"), VALID_COUNTS)),
    }
}

fn cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Sets the [`count`] for the process. With 1, PML starts no thread.
///
/// # Errors
///
/// Unless `threads` is from 1 to 1,024.
pub fn set_count(threads: usize) -> Result<()> {
    check(threads)?;
    CHOSEN.store(threads, Ordering::Relaxed);
    Ok(())
}

/// Runs `work` with exactly `threads` threads, on a pool of its own.
///
/// # Errors
///
/// Unless `threads` is from 1 to 1,024, and the system can start that many.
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
        Some(pool) => pool.install(work),
        // The system has no threads to give; the answer is the same without them.
        None => serially(work),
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

/// `None` if there is no room for a pool, or the system refuses its threads.
pub(crate) fn shared_pool() -> Option<Arc<ThreadPool>> {
    let process = process_id();
    let count = count();
    POOL.with(|slot| {
        // Its threads stayed behind in the parent, perhaps holding locks that a drop would take.
        std::mem::forget(slot.take_if(|shared| shared.process != process));
        slot.take_if(|shared| shared.count != count);
        if slot.is_none() {
            let size = pool_size(count, cpus(), available_address_space());
            if size < 2 {
                return None;
            }
            let pool = Arc::new(build(size).ok()?);
            // A thread takes process-wide locks as it starts. Wait, so that no later fork meets one.
            pool.broadcast(|_| ());
            *slot = Some(SharedPool { process, count, pool });
        }
        slot.as_ref().map(|shared| shared.pool.clone())
    })
}

fn pool_size(count: usize, cpus: usize, address_space: Option<u64>) -> usize {
    let useful = count.min(HARMLESS_THREADS.max(cpus * MAX_THREADS_PER_CPU));
    let affordable = address_space.map_or(u64::MAX, |bytes| bytes / 2 / RESERVED_BYTES);
    affordable.min(useful as u64) as usize
}

fn build(threads: usize) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    builder.thread_name(|index| format!("pml-{index}")).build().map_err(|cause| {
        Error::new(ErrorKind::Limit, format!("cannot start {threads} threads: {cause}"))
    })
}

fn check(threads: usize) -> Result<()> {
    match threads {
        1..=MAX_THREADS => Ok(()),
        _ => Err(Error::setting("threads", threads, VALID_COUNTS)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pool_is_bounded_by_the_cpus_and_the_address_space() {
        assert_eq!(pool_size(3, 1, None), 3);
        assert_eq!(pool_size(1024, 2, None), 8);
        assert_eq!(pool_size(1024, 64, None), 128);
        assert_eq!(pool_size(64, 64, Some(1 << 30)), 7);
        assert_eq!(pool_size(2, 2, Some(130_000_000)), 0);
    }
}
