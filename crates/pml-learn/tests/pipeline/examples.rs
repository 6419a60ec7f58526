//! The short examples, run as they stand: each in a process of its own, in a scratch folder.

#[path = "../../examples/from_lightgbm.rs"]
mod from_lightgbm;
#[path = "../../examples/messy_csv.rs"]
mod messy_csv;
#[cfg(feature = "nn")]
#[path = "../../examples/network.rs"]
mod network;
#[path = "../../examples/threads.rs"]
mod threads;

use std::path::Path;
use std::process::Command;

const IS_CHILD: &str = "PML_TEST_RUNS_EXAMPLE";
const INPUTS: [&str; 3] = [
    "data/penguins.csv",
    "data/penguins-raw.csv",
    "crates/pml-gbdt/tests/fixtures/lightgbm-binary.txt",
];

/// Starts the test of this name again, where it calls `main`, and checks what that prints.
fn run(test: &str, main: fn() -> pml::Result<()>, check: fn(&str)) {
    if std::env::var_os(IS_CHILD).is_some() {
        return main().unwrap();
    }
    let scratch = tempfile::tempdir().unwrap();
    for input in INPUTS {
        let copy = scratch.path().join(input);
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(Path::new("../..").join(input), copy).unwrap();
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child
        .args([&format!("examples::{test}"), "--exact", "--nocapture"])
        .env(IS_CHILD, "1")
        .current_dir(scratch.path());
    let output = child.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    check(&String::from_utf8(output.stdout).unwrap());
}

fn figure_after(printed: &str, words: &str) -> f64 {
    let rest = printed.split_once(words).unwrap_or_else(|| panic!("no {words:?} in {printed}")).1;
    rest.split([',', '\n']).next().unwrap().parse().unwrap()
}

#[test]
fn messy_csv_beats_the_constant_guess() {
    run("messy_csv_beats_the_constant_guess", messy_csv::main, |printed| {
        let [model, guess] = ["model: rmse ", "guess: rmse "].map(|at| figure_after(printed, at));
        assert!(model < guess / 2.0 && printed.contains("prediction"), "{printed}");
    });
}

#[test]
fn threads_name_each_species() {
    run("threads_name_each_species", threads::main, |printed| {
        assert!(printed.contains("Adelie\nChinstrap\nGentoo\n"), "{printed}");
    });
}

#[test]
#[cfg(feature = "nn")]
fn the_network_multiplies() {
    run("the_network_multiplies", network::main, |printed| {
        assert!((figure_after(printed, " = ") + 0.4).abs() < 0.04, "{printed}");
    });
}

#[test]
fn the_imported_model_answers_as_lightgbm_did() {
    // The first answer in the fixture's case file.
    run("the_imported_model_answers_as_lightgbm_did", from_lightgbm::main, |printed| {
        assert_eq!(figure_after(printed, "probability "), 0.390681);
    });
}
