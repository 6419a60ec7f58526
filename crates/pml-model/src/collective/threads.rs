//! Threads that stand in for the ranks of a job, in tests.

use super::transport::{Collective, Reduction};
use crate::{Error, ErrorKind, Result};
use pml_tensor::threads;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

/// A rank with a channel to and from each rank.
pub struct ThreadRank {
    rank: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Mutex<Vec<Receiver<Vec<u8>>>>,
}

impl ThreadRank {
    /// What `job` gives on each of `size` ranks, which have one or two threads of their own.
    pub fn run<T: Send>(size: usize, job: impl Fn(Arc<dyn Collective>) -> T + Sync) -> Vec<T> {
        let mut senders = vec![Vec::new(); size];
        let mut receivers_of = || {
            let connect = |to: &mut Vec<_>| {
                let (sender, receiver) = channel();
                to.push(sender);
                receiver
            };
            Mutex::new(senders.iter_mut().map(connect).collect())
        };
        let receivers: Vec<_> = (0..size).map(|_| receivers_of()).collect();
        std::thread::scope(|scope| {
            let job = &job;
            let start = |(rank, (to, from))| {
                let job = move || job(Arc::new(Self { rank, to, from }));
                scope.spawn(move || {
                    threads::with_count(1 + rank % 2, job).expect("threads can start")
                })
            };
            let threads: Vec<_> =
                senders.into_iter().zip(receivers).enumerate().map(start).collect();
            threads.into_iter().map(|thread| thread.join().expect("a rank panicked")).collect()
        })
    }
}

impl Collective for ThreadRank {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.to.len()
    }

    fn all_reduce(&self, values: &mut [i64], reduction: Reduction) -> Result<()> {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_ne_bytes()).collect();
        let all = self.all_gather(&bytes)?;
        assert!(all.iter().all(|own| own.len() == bytes.len()), "the ranks are out of step");
        for (at, value) in values.iter_mut().enumerate() {
            let given = all.iter().map(|own| i64::from_ne_bytes(own.as_chunks().0[at]));
            *value = match reduction {
                Reduction::Sum => given.sum(),
                Reduction::Max => given.fold(i64::MIN, i64::max),
            };
        }
        Ok(())
    }

    fn all_gather(&self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let lost = || Error::new(ErrorKind::Io, "a rank is gone");
        self.to.iter().try_for_each(|to| to.send(bytes.into()).map_err(|_| lost()))?;
        let from = self.from.lock().unwrap_or_else(PoisonError::into_inner);
        from.iter().map(|from| from.recv().map_err(|_| lost())).collect()
    }
}
