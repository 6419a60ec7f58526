//! Boosting through its public interface.

mod awkward;
mod binned;
mod growth;
mod import;
mod objectives;
mod placement;
mod source_library;
mod sparse;
mod state;
mod support;
mod vector_leaves;
