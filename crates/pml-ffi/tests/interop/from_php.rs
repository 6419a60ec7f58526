//! The tests and examples of the PHP package.

use crate::support::{library, output, php};
use std::process::Command;

#[test]
fn phpunit_passes() {
    let mut phpunit = Command::new("phpunit");
    let printed = output(phpunit.current_dir("../../php").env("PML_LIBRARY", library()));
    assert!(printed.contains("\nOK ("), "{printed}");
}

#[test]
fn the_examples_run() {
    let scratch = tempfile::tempdir().unwrap();
    assert_eq!(output(php("examples/penguins.php").arg(scratch.path().join("model"))), "Gentoo\n");
    let printed = output(&mut php("examples/tour.php"));
    let accuracies: Vec<f64> =
        printed.lines().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(accuracies.len() == 3 && accuracies.iter().all(|&share| share > 0.9), "{printed}");
}
