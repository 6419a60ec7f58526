//! The `pml` binary, run as a user runs it.

mod bad_input;
mod boosting;
mod files;
mod import;
mod main_job;
mod network;
mod ordinary_input;
#[cfg(target_os = "linux")]
mod process;
mod report;
mod row_numbers;
mod silent_faults;
mod support;
