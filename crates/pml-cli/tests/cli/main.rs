//! The `pml` binary, run as a user runs it.

mod bad_input;
mod baseline;
mod best;
mod boosting;
mod decisions;
mod export;
mod families;
mod files;
mod import;
mod linear;
mod main_job;
#[cfg(unix)]
mod manual;
mod network;
mod ordinary_input;
mod presets;
#[cfg(target_os = "linux")]
mod process;
mod ranking;
mod report;
mod row_numbers;
mod scores;
mod silent_faults;
mod split;
mod support;
mod targets;
mod text;
mod trends;
mod tune;
mod unsupervised;
