//! PML's `Collective` over MPI. Everything here needs the feature `mpi`.
//!
//! Call `Mpi::init` once, on the main thread, and give its `world` to
//! `PipelineTrainer::with_collective`.
#![cfg(feature = "mpi")]

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use pml_model::{Collective, Error, ErrorKind, Reduction, Result};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// MPI counts in an `int`, and this also bounds the copy that a reduction needs.
const MAX_REDUCED_VALUES: usize = 1 << 20;

/// A running MPI, which ends when this is dropped. That waits for the other ranks.
pub struct Mpi {
    universe: Option<Universe>,
    world: Arc<World>,
}

/// All ranks that were started together.
struct World {
    rank: usize,
    size: usize,
    /// MPI takes one call at a time. `None` once it has ended.
    traffic: Mutex<Option<Traffic>>,
}

/// What one rank has put into its exchanges.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Traffic {
    /// The calls of MPI, each of which is a round trip.
    pub calls: u64,
    /// The bytes that it gave them.
    pub bytes: u64,
}

impl Mpi {
    /// Joins the ranks that `mpirun` or `srun` has started. Without a launcher there is one.
    ///
    /// # Errors
    /// If MPI was started before, or takes no calls from other threads.
    pub fn init() -> Result<Self> {
        let failed = |message| Error::new(ErrorKind::Setting, message);
        let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized)
            .ok_or_else(|| failed("MPI was started before"))?;
        if threading < Threading::Serialized {
            return Err(failed("this MPI lacks MPI_THREAD_SERIALIZED; use a build with threads"));
        }
        let all = universe.world();
        let traffic = Mutex::new(Some(Traffic::default()));
        let world = World { rank: all.rank() as usize, size: all.size() as usize, traffic };
        Ok(Self { universe: Some(universe), world: Arc::new(world) })
    }

    /// All its ranks.
    pub fn world(&self) -> Arc<dyn Collective> {
        self.world.clone()
    }

    /// This rank's, so far.
    pub fn traffic(&self) -> Traffic {
        self.world.lock().unwrap_or_default()
    }
}

impl Drop for Mpi {
    fn drop(&mut self) {
        *self.world.lock() = None;
        // The others may be waiting for this rank. Left unfinished, it has the launcher end them.
        if std::thread::panicking() {
            std::mem::forget(self.universe.take());
        }
    }
}

impl World {
    fn lock(&self) -> MutexGuard<'_, Option<Traffic>> {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes one call that sends so many `bytes`. If a rank is lost, MPI ends all processes.
    fn call(&self, bytes: usize, call: impl FnOnce(SimpleCommunicator)) -> Result<()> {
        let mut guard = self.lock();
        let traffic = guard.as_mut().ok_or_else(|| Error::new(ErrorKind::Io, "MPI has ended"))?;
        traffic.calls += 1;
        traffic.bytes += bytes as u64;
        call(SimpleCommunicator::world());
        Ok(())
    }
}

impl Collective for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn all_reduce(&self, values: &mut [i64], reduction: Reduction) -> Result<()> {
        let operation = match reduction {
            Reduction::Sum => SystemOperation::sum(),
            Reduction::Max => SystemOperation::max(),
        };
        values.chunks_mut(MAX_REDUCED_VALUES).try_for_each(|values| {
            let own = values.to_vec();
            self.call(size_of_val(values), |all| all.all_reduce_into(&own[..], values, operation))
        })
    }

    fn all_gather(&self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut lengths = vec![0_u64; self.size];
        self.call(8, |all| all.all_gather_into(&(bytes.len() as u64), &mut lengths[..]))?;
        let Ok(total) = i32::try_from(lengths.iter().sum::<u64>()) else {
            return Err(Error::new(
                ErrorKind::Limit,
                "the ranks have over 2 GiB to gather at once",
            ));
        };
        let counts: Vec<i32> = lengths.iter().map(|&length| length as i32).collect();
        let advance = |next: &mut i32, &count: &i32| Some(std::mem::replace(next, *next + count));
        let starts: Vec<i32> = counts.iter().scan(0, advance).collect();
        let mut gathered = vec![0_u8; total as usize];
        self.call(bytes.len(), |all| {
            let mut parts = PartitionMut::new(&mut gathered[..], &counts[..], &starts[..]);
            all.all_gather_varcount_into(bytes, &mut parts);
        })?;
        let part =
            |(&start, &count): (&i32, &i32)| gathered[start as usize..][..count as usize].to_vec();
        Ok(starts.iter().zip(&counts).map(part).collect())
    }
}
