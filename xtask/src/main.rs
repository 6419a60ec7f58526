//! `cargo xtask`: the workspace's tests, lints and benchmarks.

mod bench;
mod circles;
mod cross;
mod dist;
mod edges;
mod features;
mod header;
mod imports;
mod php;
mod python;
mod semver;
mod shell;
mod wheel;

use shell::{Result, cargo, output, run};
use std::process::{Command, ExitCode};

const USAGE: &str = "\
cargo xtask test [--interop]   unit, property and doc tests, crate edges and module circles; needs only Rust
                               --interop adds the checks against other libraries, from C, PHP and Python, and under mpirun
cargo xtask lint               rustfmt, clippy, ruff, mypy, ESLint, tsc, PHP_CodeSniffer and Mago
cargo xtask features           checks each crate alone, and with no feature and each one
cargo xtask cross [MACHINE...] checks windows, wasm and arm, or only those named
cargo xtask semver BASE        fails if the Rust API or the C header breaks that of the git revision BASE
cargo xtask dist               an archive of the command, the library and the PHP package; needs php-fpm and Composer to try it
cargo xtask header             generates crates/pml-ffi/include/pml.h
cargo xtask bench SUITE ...    see docs/benchmarks.md; without a suite, lists them";

/// Building it needs Open MPI and libclang.
const WITH_MPI: &str = "--workspace --features pml-cli/mpi";

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let done = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => test(),
        ["test", "--interop"] => test().and_then(|()| interop()),
        ["lint"] => lint(),
        ["features"] => features::check_each_set(),
        ["cross", machines @ ..] => cross::check(machines),
        ["semver", base] => semver::check(base),
        ["dist"] => dist::dist(),
        ["header"] => header::write(),
        ["bench", rest @ ..] => bench::bench(rest),
        _ => Err(USAGE.into()),
    };
    if let Err(message) = &done {
        eprintln!("{message}");
    }
    ExitCode::from(u8::from(done.is_err()))
}

fn test() -> Result {
    edges::check()?;
    circles::check()?;
    run(&mut cargo("test --workspace"))
}

fn interop() -> Result {
    php::check_style()?;
    let mut tests = cargo("test --workspace --test interop");
    run(tests.env("PML_PYTHON", python::with_peers()?).env("TORCH_PYTHON", python::with_torch()?))?;
    dist::try_test_build()?;
    wheel::try_test_build()?;
    // With a test of pml-ffi among them, Cargo reuses the dependencies that it built for the others.
    run(&mut cargo(&format!("test {WITH_MPI} --test mpi --test header")))
}

fn lint() -> Result {
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    run(&mut cargo("clippy --workspace --test interop -- -D warnings"))?;
    run(&mut cargo(&format!("clippy {WITH_MPI} --bins --test mpi -- -D warnings")))?;
    let python = python::with_linters()?;
    let files = output(Command::new("git").args(["ls-files", "*.py", "*.pyi"]))?;
    let tool = |words: &str| {
        let mut command = Command::new(&python);
        command.arg("-m").args(words.split(' '));
        command
    };
    run(tool("ruff check").args(files.lines()))?;
    run(tool("ruff format --check").args(files.lines()))?;
    run(tool("mypy").args(files.lines().filter(|file| !file.contains("/tests/"))))?;
    run(Command::new("npm").args("install --silent --no-package-lock --prefix wasm".split(' ')))?;
    run(Command::new("npm").args("run --silent lint --prefix wasm".split(' ')))?;
    php::check_style()?;
    php::check_types()
}
