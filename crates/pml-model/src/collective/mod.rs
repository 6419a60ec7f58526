//! Training in several processes, each of which holds a run of the rows.

mod ranks;
mod shard;
mod threads;
mod transport;

pub use ranks::Ranks;
pub use shard::{Batch, BatchSource, CHUNK_ROWS, RowUse, Shard};
pub use threads::ThreadRank;
pub use transport::{Collective, Reduction};
