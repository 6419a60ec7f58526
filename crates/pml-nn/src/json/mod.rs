//! Networks and trainers from JSON, for the other languages.

mod layers;
mod network;
mod sequential;
mod trainer;

pub use network::network_from_json;
pub use sequential::sequential_from_json;
