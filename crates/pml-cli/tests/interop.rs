//! The `pml` binary against the libraries in `PML_PYTHON`.

fn run(script: &str) {
    let python = std::env::var_os("PML_PYTHON").expect("run `cargo xtask test --interop`");
    let mut check = std::process::Command::new(python);
    check.args([&format!("tests/peers/{script}"), env!("CARGO_BIN_EXE_pml")]);
    assert!(check.status().unwrap().success());
}

#[test]
fn every_objective_and_a_rare_class_keep_up_with_lightgbm() {
    run("objectives.py");
}

#[test]
fn a_table_gives_one_model_in_every_format_that_others_write() {
    run("formats.py");
}

#[test]
fn exported_files_score_alike_in_onnx_runtime_and_lightgbm() {
    run("exports.py");
}

#[test]
fn imported_models_score_as_in_their_library() {
    run("imports.py");
}
