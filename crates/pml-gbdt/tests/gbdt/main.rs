//! Boosting through its public interface.

mod awkward;
mod binned;
mod growth;
mod import;
mod objectives;
mod source_library;
mod state;
mod support;
