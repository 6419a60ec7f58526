//! No code. Cargo compiles a dependency, and all that is built on it, once for each set of its features.
//! Naming this package beside another makes those sets equal, so that faer and Arrow are checked once.
