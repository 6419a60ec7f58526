//! Tests of safetensors files and model folders.
#![allow(unsafe_code)]

mod damage;
mod folders;
mod models;
#[cfg(unix)]
mod processes;
mod tensor_files;
