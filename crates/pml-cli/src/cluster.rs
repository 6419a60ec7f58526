//! The flag `--mpi`: running one command on all ranks, of which the first speaks.

use pml::model::internal::Ranks;
use pml::{Collective, Result};
use std::sync::Arc;

/// The ranks that run a command. By default there is one.
#[derive(Default)]
pub(crate) struct Cluster {
    #[cfg(feature = "mpi")]
    mpi: Option<pml_mpi::Mpi>,
}

#[cfg(feature = "mpi")]
impl Cluster {
    fn join() -> Result<Self> {
        Ok(Self { mpi: Some(pml_mpi::Mpi::init()?) })
    }

    pub(crate) fn collective(&self) -> Option<Arc<dyn Collective>> {
        self.mpi.as_ref().map(pml_mpi::Mpi::world)
    }

    /// What this rank has sent so far.
    pub(crate) fn traffic(&self) -> Option<serde_json::Value> {
        let traffic = self.mpi.as_ref()?.traffic();
        Some(serde_json::json!({"calls": traffic.calls, "bytes": traffic.bytes}))
    }
}

#[cfg(not(feature = "mpi"))]
impl Cluster {
    fn join() -> Result<Self> {
        Err(crate::settings::usage("this pml was built without MPI; build it with --features mpi"))
    }

    pub(crate) fn collective(&self) -> Option<Arc<dyn Collective>> {
        None
    }

    pub(crate) fn traffic(&self) -> Option<serde_json::Value> {
        None
    }
}

impl Cluster {
    /// Runs `command`, on all ranks if it is `with_mpi`. Those must agree on its errors. The first
    /// returns them, and the others end well, lest the launcher stop the first before it has spoken.
    pub(crate) fn run(with_mpi: bool, command: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let cluster = if with_mpi { Self::join()? } else { Self::default() };
        let result = command(&cluster);
        if cluster.is_first() { result } else { Ok(()) }
    }

    pub(crate) fn ranks(&self) -> Ranks {
        Ranks::new(self.collective())
    }

    pub(crate) fn is_first(&self) -> bool {
        self.ranks().rank() == 0
    }

    /// This rank's `result`, unless any rank's is an error.
    pub(crate) fn agree<T>(&self, result: Result<T>) -> Result<T> {
        self.ranks().finish(result)
    }
}
