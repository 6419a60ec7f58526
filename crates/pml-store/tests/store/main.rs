//! Tests of safetensors files and model folders.
#![allow(unsafe_code)]

mod damage;
#[cfg(target_os = "linux")]
mod file_systems;
mod folders;
mod models;
#[cfg(unix)]
mod processes;
mod tensor_files;
