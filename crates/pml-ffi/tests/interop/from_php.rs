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

#[test]
fn own_parts_jobs_and_mapped_models_are_clean_under_valgrind() {
    let scratch = tempfile::tempdir().unwrap();
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["-q", "--error-exitcode=99", "--leak-check=full", "php", "-d", "pcre.jit=0"]);
    // PHP's own allocator would hide its blocks, and the pool's threads live until the process ends.
    valgrind.env("USE_ZEND_ALLOC", "0").env("PML_THREADS", "1").env("PML_LIBRARY", library());
    valgrind.env("ZEND_DONT_UNLOAD_MODULES", "1").arg("../../php/tests/scripts/memory.php");
    assert_eq!(output(valgrind.arg(scratch.path().join("model"))), "done\n");
}

#[test]
fn the_example_of_objects_learns() {
    let scratch = tempfile::tempdir().unwrap();
    let printed = output(php("examples/objects.php").arg(scratch.path().join("model")));
    let figures: Vec<f64> =
        printed.lines().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    let is_good = matches!(figures[..], [accuracy, network, trees] if accuracy > 0.9 && network < 0.05 && trees < 0.01);
    assert!(is_good, "{printed}");
}
