//! Parallel loops for kernels that last microseconds.
//!
//! The calling thread works too, so a worker that is slow to wake delays nothing but its own share.
//! Inside the pool these loops allocate nothing; from outside, a small job for each helper.

use crate::threads;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The least work that is worth a second thread, in additions.
pub(crate) const PARALLEL_WORK: usize = 1 << 17;
/// Further threads double up on the shares.
const MAX_SHARES: usize = 32;
/// About as long as it takes to wake a sleeping thread.
const SPINS: usize = 2000;

#[derive(Default)]
#[repr(align(64))]
struct Counter(AtomicUsize);

/// Calls `work` once with each number below `tasks`, on several threads if the job is `large`.
pub fn for_each_task(large: bool, tasks: usize, work: &(dyn Fn(usize) + Sync)) {
    let threads = if large { threads::count().min(tasks) } else { 1 };
    if threads < 2 {
        return (0..tasks).for_each(work);
    }
    // A thread starts on its own stretch of tasks, and so of memory, before it helps the others.
    let shares = threads.min(MAX_SHARES);
    let share_len = tasks.div_ceil(shares);
    let taken: [Counter; MAX_SHARES] = Default::default();
    let take_part = |thread: usize| {
        for share in (thread..thread + shares).map(|share| share % shares) {
            let end = tasks.min((share + 1) * share_len);
            let next = || share * share_len + taken[share].0.fetch_add(1, Ordering::Relaxed);
            std::iter::repeat_with(next).take_while(|&task| task < end).for_each(work);
        }
    };
    if rayon::current_thread_index().is_some() {
        return fork(0, threads, &take_part);
    }
    let Some(pool) = threads::shared_pool() else { return threads::serially(|| take_part(0)) };
    let threads = threads.min(pool.current_num_threads());
    let working = AtomicUsize::new(threads - 1);
    pool.in_place_scope(|scope| {
        for thread in 1..threads {
            let take_part = &take_part;
            let working = &working;
            scope.spawn(move |_| {
                take_part(thread);
                working.fetch_sub(1, Ordering::Relaxed);
            });
        }
        threads::serially(|| take_part(0));
        // The scope would go to sleep at once, although the helpers are on their last task.
        let unfinished = (0..SPINS).take_while(|_| working.load(Ordering::Relaxed) > 0);
        unfinished.for_each(|_| std::hint::spin_loop());
    });
}

fn fork(first: usize, count: usize, take_part: &(dyn Fn(usize) + Sync)) {
    let half = count / 2;
    if half == 0 {
        return take_part(first);
    }
    rayon::join(|| fork(first, half, take_part), || fork(first + half, count - half, take_part));
}

/// Calls `work` with the index and the items of each chunk of `chunk_len` items.
#[allow(unsafe_code)]
pub fn for_each_chunk<T: Send>(
    large: bool,
    items: &mut [T],
    chunk_len: usize,
    work: impl Fn(usize, &mut [T]) + Sync,
) {
    let len = items.len();
    let chunk_len = chunk_len.max(1);
    let items = std::sync::atomic::AtomicPtr::new(items.as_mut_ptr());
    for_each_task(large, len.div_ceil(chunk_len), &|index| {
        let items = items.load(Ordering::Relaxed);
        let start = index * chunk_len;
        // SAFETY: each index comes once, so the chunks are disjoint parts of the borrowed slice.
        work(index, unsafe {
            std::slice::from_raw_parts_mut(items.add(start), chunk_len.min(len - start))
        });
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_chunk_is_visited_once_inside_and_outside_a_pool() {
        let visit = || {
            for len in [0, 1, 7, 100, 1001] {
                let mut items = vec![0; len];
                for_each_chunk(true, &mut items, 7, |index, chunk| {
                    chunk.iter_mut().for_each(|item| *item += index + 1);
                });
                assert!(items.iter().enumerate().all(|(at, &item)| item == at / 7 + 1));
            }
        };
        visit();
        for count in [1, 3, 40] {
            threads::with_count(count, visit).unwrap();
        }
    }
}
