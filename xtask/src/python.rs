//! The Python environments that lints, interop checks and peers run in. They are made on first use
//! under `target/`, unless a variable names an interpreter that has the packages.

use crate::shell::{Result, root, run, target};
use std::path::PathBuf;
use std::process::Command;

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
        run(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
        run(Command::new(&python).args(["-m", "pip", "install", "-q", "-r", requirements]))?;
        std::fs::write(&installed, wanted)
            .map_err(|cause| format!("{}: {cause}", installed.display()))?;
    }
    Ok(python)
}
