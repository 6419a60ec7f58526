//! Training in several processes, each of which holds a run of the rows.

mod ranks;
mod shard;
mod spool;
mod sums;
mod threads;
mod transport;

pub use ranks::Ranks;
pub use shard::{Batch, BatchSource, CHUNK_ROWS, RowUse, Shard};
pub use spool::Spool;
pub use sums::power_of_two_above;
pub use threads::ThreadRank;
pub use transport::{Collective, Reduction};
