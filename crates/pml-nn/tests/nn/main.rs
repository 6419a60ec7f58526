//! Networks, through the public interface.

mod bad_input;
mod pytorch;
mod support;
mod training;
