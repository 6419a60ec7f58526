//! The benchmark suites.

use crate::python;
use crate::shell::{Result, cargo, run, target};
use std::process::Command;

const SUITES: &str = "\
cargo xtask bench pipeline [ROWS]       read, transform, fit, save, load and predict; needs only Rust
cargo xtask bench open                  opening a 1 GB safetensors file against reading it; only Rust
cargo xtask bench php                   rows from PHP; loading and sharing models under php-fpm
cargo xtask bench python [CASE]...      the Python package against the command, its peers' packages and xgboost.dask
cargo xtask bench tensor [--json]       tensor operations against NumPy and PyTorch
cargo xtask bench speed [TABLE]...      boosting against LightGBM, XGBoost, CatBoost, oneDAL, YDF and others
cargo xtask bench accuracy [TABLE]...   no settings, against CatBoost with none
cargo xtask bench best [TABLE]...       the preset best, against CatBoost with no settings and AutoGluon
cargo xtask bench text [TABLE]...       free text, against TF-IDF with logistic regression
cargo xtask bench intervals [TABLE]...  90% intervals against LightGBM's conformalized quantiles
cargo xtask bench linear [CASE]...      linear models against scikit-learn
cargo xtask bench tasks [CASE]...       ranking, forests, neighbours, k-means and PCA against their peers
cargo xtask bench read [TABLE]...       reading CSV against Polars
cargo xtask bench mlp [TABLE]...        training a network against PyTorch
cargo xtask bench networks [TABLE]...   one row against PyTorch; no settings against LightGBM with none
cargo xtask bench serving               loading, one row, imported models and SHAP against LightGBM
cargo xtask bench corners [CASE]...     unusual shapes, sparse input, threads and memory against LightGBM
cargo xtask bench scale [CASE]...       past the memory and over two ranks, against XGBoost and LightGBM

The tables are made on first use in $PML_DATA (default: target/bench-data).
For other test rows, name a new folder and give a seed in $PML_SPLIT (default: 1).
$PML_TABLES may name a folder of further accuracy tables; see bench/make_data.py.";

pub(crate) fn bench(words: &[&str]) -> Result {
    let in_rust =
        |package: &str, suite: &str| cargo(&format!("bench -q -p {package} --bench {suite} --"));
    match *words {
        ["pipeline", ref rest @ ..] => run(in_rust("pml-learn", "pipeline").args(rest)),
        ["open", ref rest @ ..] => run(in_rust("pml-store", "open").args(rest)),
        ["php"] => crate::php::bench(),
        ["tensor", ref rest @ ..] => run(in_rust("pml-tensor", "tensor")
            .args(rest)
            .env("TORCH_PYTHON", python::with_torch()?)),
        ["speed" | "accuracy" | "best" | "text" | "read", ..] => {
            run(against_peers("compare")?.args(words))
        }
        [suite @ ("serving" | "corners" | "intervals" | "scale"), ref rest @ ..] => {
            run(against_peers(suite)?.args(rest))
        }
        ["linear", ref rest @ ..] => {
            run(Command::new(python::with_peers()?).arg("bench/linear.py").args(rest))
        }
        ["tasks", ref rest @ ..] => {
            let peers = target().join("rust-peers");
            let build =
                "build -q --release --manifest-path bench/rust-peers/Cargo.toml --target-dir";
            run(cargo(build).arg(&peers))?;
            run(&mut cargo("build -q --release -p pml-cli"))?;
            let mut command = Command::new(python::with_peers()?);
            command.arg("bench/tasks.py").arg(target().join("release/pml")).args(rest);
            run(command.env("RUST_PEERS", peers.join("release/rust-peers")))
        }
        ["python", ref rest @ ..] => {
            let python = python::with_rivals()?;
            crate::wheel::install(&python)?;
            run(&mut cargo("build -q --release -p pml-cli"))?;
            let pml = target().join("release/pml");
            run(Command::new(python).arg("bench/from_python.py").arg(pml).args(rest))
        }
        ["mlp", ..] => {
            run(against_peers("compare")?.args(words).env("TORCH_PYTHON", python::with_torch()?))
        }
        ["networks", ref rest @ ..] => {
            run(against_peers("networks")?.args(rest).env("TORCH_PYTHON", python::with_torch()?))
        }
        _ => Err(SUITES.into()),
    }
}

/// The command for a script that takes the `pml` binary and the folder of tables.
fn against_peers(script: &str) -> Result<Command> {
    let python = python::with_rivals()?;
    let data = std::env::var_os("PML_DATA").map_or(target().join("bench-data"), Into::into);
    // The last table that the script writes.
    if !data.join("jobs.task").exists() {
        run(Command::new(&python).arg("bench/make_data.py").arg(&data))?;
    }
    run(cargo("build -q --release -p pml-cli")
        .args((script == "scale").then_some("--features=mpi")))?;
    let mut command = Command::new(python);
    command.arg(format!("bench/{script}.py")).arg(target().join("release/pml")).arg(data);
    Ok(command)
}
