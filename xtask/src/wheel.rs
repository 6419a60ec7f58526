//! The Python package: building its wheel, and trying that as a user would.

use crate::python;
use crate::shell::{Result, root, run, target};
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Builds on what `cargo test` has built, and tests in a fresh environment outside the clone.
pub(crate) fn try_test_build() -> Result {
    let wheel = build(&["--profile=dev", "--features=as-in-tests"])?;
    let elsewhere = std::env::temp_dir().join(format!("pml-wheel-{}", std::process::id()));
    let tried = try_out(&wheel, &elsewhere);
    let _ = fs::remove_dir_all(&elsewhere);
    tried
}

/// Installs an optimised build for `python`.
pub(crate) fn install(python: &Path) -> Result {
    run(python::install(python)?.args(["--reinstall", "--no-deps"]).arg(build(&["--release"])?))
}

fn build(flags: &[&str]) -> Result<PathBuf> {
    let folder = target().join("wheel");
    let _ = fs::remove_dir_all(&folder);
    let mut maturin = Command::new(python::with_linters()?);
    maturin.args(["-m", "maturin", "build", "--manifest-path", "python/Cargo.toml", "--out"]);
    run(maturin.arg(&folder).args(flags))?;
    let wheel = fs::read_dir(&folder).into_iter().flatten().flatten().next();
    wheel.map(|entry| entry.path()).ok_or("maturin wrote no wheel".into())
}

fn try_out(wheel: &Path, folder: &Path) -> Result {
    run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
    let python = folder.join("bin/python");
    let run_page = |page| run(Command::new(&python).args(["python/tests/run_manual.py", page]));
    // With pip, as the README says, and so far with NumPy alone.
    run(Command::new(&python).args(["-m", "pip", "install", "-q", "--no-compile"]).arg(wheel))?;
    run_page("README.md")?;
    run(python::install(&python)?.args(["-r", "python/tests/requirements.txt"]))?;
    run_page("docs/python.md")?;
    let mut tests = Command::new(&python);
    tests.args(["-m", "pytest", "-q"]).arg(root().join("python/tests"));
    run(tests.env("PML_COMMAND", target().join(format!("debug/pml{EXE_SUFFIX}"))))
}
