//! The Python environments that lints, interop checks and peers run in. They are made on first use
//! under `target/`, unless a variable names an interpreter that has the packages.

use crate::shell::{Result, root, run, target};
use std::path::{Path, PathBuf};
use std::process::Command;

const UV_VERSION: &str = "0.14.0";

pub(crate) fn with_peers() -> Result<PathBuf> {
    named("PML_PYTHON").map_or_else(|| venv("peers", "bench/requirements.txt"), Ok)
}

/// With the further peers that only benchmarks need.
pub(crate) fn with_rivals() -> Result<PathBuf> {
    named("PML_PYTHON").map_or_else(|| venv("rivals", "bench/requirements-rivals.txt"), Ok)
}

/// With maturin too.
pub(crate) fn with_linters() -> Result<PathBuf> {
    venv("linters", "xtask/lint-requirements.txt")
}

/// From conda-forge, whose PyTorch comes without CUDA.
pub(crate) fn with_torch() -> Result<PathBuf> {
    let folder = target().join("python/torch");
    let python = named("TORCH_PYTHON").unwrap_or(folder.join("bin/python"));
    if named("TORCH_PYTHON").is_none() && !python.exists() {
        let mut create = Command::new("micromamba");
        create.args(["create", "-q", "-y", "-c", "conda-forge", "-p"]).arg(folder);
        run(create.args(["pytorch-cpu", "numpy", "safetensors", "packaging"])).map_err(|cause| {
            format!("{cause}\nset TORCH_PYTHON to a Python with torch, numpy, safetensors and packaging")
        })?;
    }
    Ok(python)
}

/// `uv pip install` for `python`. uv unpacks a package once for all environments, and far sooner than pip.
pub(crate) fn install(python: &Path) -> Result<Command> {
    let folder = target().join(format!("python/uv-{UV_VERSION}"));
    let uv = folder.join("bin/uv");
    if !uv.exists() {
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "-q", &format!("uv=={UV_VERSION}"), "--target"]);
        run(pip.arg(&folder))?;
    }
    let mut command = Command::new(uv);
    command.args(["pip", "install", "-q", "--python"]).arg(python);
    Ok(command)
}

fn named(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from)
}

fn venv(name: &str, requirements: &str) -> Result<PathBuf> {
    let folder = target().join("python").join(name);
    let python = folder.join("bin/python");
    let installed = folder.join("requirements.txt");
    let wanted = std::fs::read(root().join(requirements))
        .map_err(|cause| format!("{requirements}: {cause}"))?;
    if std::fs::read(&installed).ok().as_ref() != Some(&wanted) {
        run(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(&folder))?;
        run(install(&python)?.args(["-r", requirements]))?;
        std::fs::write(&installed, wanted)
            .map_err(|cause| format!("{}: {cause}", installed.display()))?;
    }
    Ok(python)
}
