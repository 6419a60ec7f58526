//! Tests of the tensor engine.

mod accuracy;
mod allocation;
mod edges;
mod fixtures;
mod linalg;
mod model;
mod properties;

use std::process::Command;

/// The level is fixed once for a process, so each lower one gets a run of its own.
#[test]
fn the_other_simd_levels_pass_too() {
    let levels = pml_tensor::internal::simd::levels();
    for (name, _) in &levels[..levels.len() - 1] {
        let mut run = Command::new(std::env::current_exe().unwrap());
        run.env("PML_SIMD", name).args(["--skip", "simd_levels", "--skip", "hundred_million"]);
        let output = run.output().unwrap();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stdout));
    }
}
