//! Linting and timing the PHP package.

use crate::shell::{Result, cargo, run, target};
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

/// Built on first use, without optimisation because that would take far longer than it saves.
fn mago() -> Result<PathBuf> {
    if let Some(named) = std::env::var_os("PML_MAGO") {
        return Ok(named.into());
    }
    let folder = target().join(format!("mago-{MAGO_VERSION}"));
    if !folder.join("bin/mago").exists() {
        let mut install = cargo(&format!("install -q --locked --debug mago@{MAGO_VERSION} --root"));
        run(install.arg(&folder).env("CARGO_PROFILE_DEV_DEBUG", "false"))?;
    }
    Ok(folder.join("bin/mago"))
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
