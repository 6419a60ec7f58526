//! Networks and trainers from JSON, for the other languages.

mod layers;
mod sequential;
mod trainer;
