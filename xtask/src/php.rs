//! Linting and timing the PHP package.

use crate::shell::{Result, cargo, run, target, tool};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::process::Command;

const MAGO_VERSION: &str = "1.29.0";

pub(crate) fn check_style() -> Result {
    run(Command::new("phpcs").args(["-q", "--standard=php/phpcs.xml"]))
}

pub(crate) fn check_types() -> Result {
    run(Command::new(mago()?).args(["--workspace", "php", "analyze"]).env("MAGO_LOG", "info"))
}

fn mago() -> Result<PathBuf> {
    match std::env::var_os("PML_MAGO") {
        Some(named) => Ok(named.into()),
        None => tool("mago", MAGO_VERSION),
    }
}

/// Times a release build, unless `PML_LIBRARY` names a library.
pub(crate) fn bench() -> Result {
    let mut script = Command::new("php");
    if std::env::var_os("PML_LIBRARY").is_none() {
        run(&mut cargo("build -q --release -p pml-ffi"))?;
        let library = format!("release/{DLL_PREFIX}pml_ffi{DLL_SUFFIX}");
        script.env("PML_LIBRARY", target().join(library));
    }
    run(script.arg("php/bench/run.php"))
}
