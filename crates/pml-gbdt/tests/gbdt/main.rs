//! Boosting through its public interface.

mod awkward;
mod binned;
mod forests;
mod growth;
mod import;
mod objectives;
mod placement;
mod ranking;
mod source_library;
mod sparse;
mod state;
mod stored;
mod support;
mod vector_leaves;
