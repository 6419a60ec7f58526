//! The `pml` binary against the LightGBM in `PML_PYTHON`.

#[test]
fn every_objective_and_a_rare_class_keep_up_with_lightgbm() {
    let python = std::env::var_os("PML_PYTHON").expect("run `cargo xtask test --interop`");
    let mut check = std::process::Command::new(python);
    check.args(["tests/peers/objectives.py", env!("CARGO_BIN_EXE_pml")]);
    assert!(check.status().unwrap().success());
}
