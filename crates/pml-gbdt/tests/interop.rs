//! Larger models, trained now by the LightGBM and XGBoost in `PML_PYTHON`.

#[path = "gbdt/source_library.rs"]
mod source_library;

#[test]
fn freshly_trained_models_agree_with_their_library() {
    let python = std::env::var_os("PML_PYTHON").expect("run `cargo xtask test --interop`");
    let folder = tempfile::tempdir().unwrap();
    let mut make = std::process::Command::new(python);
    make.arg("tests/fixtures/make.py").arg(folder.path()).args(["60", "300"]);
    assert!(make.status().unwrap().success());
    for model in source_library::models_in(folder.path()) {
        source_library::check_agreement(&model);
    }
}
