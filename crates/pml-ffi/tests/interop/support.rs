//! Building and running the programs under test.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) const PENGUINS: &str = "../../data/penguins.csv";

/// Cargo builds the libraries beside this test.
fn build_folder() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().into()
}

pub(crate) fn library() -> PathBuf {
    build_folder().join(format!("{DLL_PREFIX}pml_ffi{DLL_SUFFIX}"))
}

/// The standard output of a command that must succeed.
pub(crate) fn output(command: &mut Command) -> String {
    // Cargo's search path would put the library of an earlier `cargo build` first.
    let done = command.env_remove("LD_LIBRARY_PATH").output();
    let done = done.unwrap_or_else(|cause| panic!("cannot start {command:?}: {cause}"));
    let [printed, errors] =
        [&done.stdout, &done.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(done.status.success(), "{command:?}: {}\n{printed}{errors}", done.status);
    printed.into()
}

pub(crate) enum Link {
    Shared,
    Static,
    AtRunTime,
}

pub(crate) fn compile(source: &str, link: Link, folder: &Path) -> PathBuf {
    let program = folder.join("program");
    let mut cc = Command::new("cc");
    cc.args("-std=c11 -Wall -Wextra -Werror -g -Iinclude -o".split(' ')).arg(&program).arg(source);
    match link {
        Link::Shared => cc.arg(library()).arg(format!("-Wl,-rpath,{}", build_folder().display())),
        Link::Static => cc.arg(build_folder().join("libpml_ffi.a")),
        Link::AtRunTime => &mut cc,
    };
    output(cc.args(["-lpthread", "-ldl", "-lm"]));
    program
}

pub(crate) fn php(script: &str) -> Command {
    let mut command = Command::new("php");
    command.arg(format!("../../php/{script}")).env("PML_LIBRARY", library());
    command
}

/// Runs `pml train` on the penguins. Only a test of the whole workspace builds that command.
pub(crate) fn train(settings: &str, folder: &Path) -> PathBuf {
    let model = folder.join("model");
    let mut pml = Command::new(build_folder().with_file_name("pml"));
    output(pml.args(["train", PENGUINS]).args(settings.split(' ')).arg("--out").arg(&model));
    model
}
