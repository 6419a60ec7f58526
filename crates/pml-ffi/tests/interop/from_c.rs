//! The programs in `examples` and `tests/c`.

use crate::support::{Link, PENGUINS, compile, library, output, train};
use std::path::Path;
use std::process::Command;

fn under_valgrind(source: &str, folder: &Path) -> Command {
    let mut command = Command::new("valgrind");
    command.args(["-q", "--error-exitcode=99", "--leak-check=full"]);
    // The pool's threads live until the process ends, which valgrind would count as a leak.
    command.arg(compile(source, Link::Shared, folder)).env("PML_THREADS", "1");
    command
}

#[test]
fn the_example_is_clean_under_valgrind() {
    let scratch = tempfile::tempdir().unwrap();
    let mut example = under_valgrind("examples/penguins.c", scratch.path());
    let printed = output(example.arg(PENGUINS).arg(scratch.path().join("model")));
    assert!(printed.starts_with("Gentoo "), "{printed}");
}

#[test]
fn the_example_links_statically() {
    let scratch = tempfile::tempdir().unwrap();
    let mut example = Command::new(compile("examples/penguins.c", Link::Static, scratch.path()));
    let printed = output(example.arg(PENGUINS).arg(scratch.path().join("model")));
    assert!(printed.starts_with("Gentoo "), "{printed}");
}

#[test]
fn tensors_keep_their_contract() {
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("six.safetensors");
    output(under_valgrind("tests/c/tensors.c", scratch.path()).arg(file));
}

#[test]
fn tables_keep_their_contract() {
    let scratch = tempfile::tempdir().unwrap();
    output(&mut under_valgrind("tests/c/tables.c", scratch.path()));
}

#[test]
fn jobs_report_cancel_and_give_pipelines_that_score_the_same_when_mapped() {
    let scratch = tempfile::tempdir().unwrap();
    let mut program = under_valgrind("tests/c/jobs.c", scratch.path());
    output(program.arg(PENGUINS).arg(scratch.path().join("model")));
}

#[test]
fn threads_start_only_for_large_work_and_again_in_a_forked_child() {
    let scratch = tempfile::tempdir().unwrap();
    let model = train("--target species --preset plain --rounds 20", scratch.path());
    let mut program = Command::new(compile("tests/c/threads.c", Link::Shared, scratch.path()));
    output(program.arg(model).arg(PENGUINS));
}

#[test]
fn the_library_is_never_unloaded() {
    let scratch = tempfile::tempdir().unwrap();
    output(
        Command::new(compile("tests/c/unload.c", Link::AtRunTime, scratch.path())).arg(library()),
    );
}
