//! Tables that are too large to learn everything from at once.
//!
//! Training runs as usual on a sample, which every rank has, and which settles roles, bins and
//! settings. Only the encoders of categories and the model itself see all rows, in batches. That
//! depends on the size of the table alone, so memory, files and ranks change no bit.

mod sample;
mod streamer;
mod units;

pub(crate) use sample::{LargeTable, check_room, is_large};
pub(crate) use streamer::Streamer;
