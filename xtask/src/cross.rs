//! Other machines: Arm under an emulator, Windows as far as it compiles, and WebAssembly under Node.

use crate::shell::{Result, UNOPTIMISED, cargo, output, root, run, target};
use std::path::PathBuf;
use std::process::Command;

/// The latest for which conda-forge has all three standard libraries.
const VERSION: &str = "1.94.0";
const ARM: &str = "aarch64-unknown-linux-gnu";
const WINDOWS: &str = "x86_64-pc-windows-msvc";
const WASM: &str = "wasm32-unknown-unknown";
/// Where Debian's cross compiler keeps the C library.
const ARM_RUNNER: [&str; 3] = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"];

/// Between them they bin, sample, grow both kinds of tree, and take every link.
const TRAINING_RUNS: [&str; 5] = [
    "data/flats.csv --target price",
    "data/flats.csv --target price --preset plain --objective gamma --leaves 63",
    "data/flats.csv --target district --max-trees 200",
    "data/penguins.csv --target sex --drop-missing-target",
    "data/penguins.csv --target species --preset plain",
];

pub(crate) fn check(machines: &[&str]) -> Result {
    let all = ["windows", "wasm", "arm"];
    for machine in if machines.is_empty() { &all } else { machines } {
        eprintln!("checking {machine}");
        match *machine {
            "windows" => windows()?,
            "wasm" => wasm()?,
            "arm" => arm()?,
            other => return Err(format!("there is no machine {other:?}; there are {all:?}")),
        }
    }
    Ok(())
}

/// Cargo for another `machine`, from a toolchain that is installed under `target/` on first use.
fn cross(machine: &str, words: &str) -> Result<Command> {
    let toolchain = target().join(format!("rust-{VERSION}"));
    if !toolchain.join("bin/cargo").exists() {
        let mut create = Command::new("micromamba");
        create.args(["create", "-q", "-y", "-c", "conda-forge", "-p"]).arg(&toolchain);
        create.arg(format!("rust={VERSION}"));
        run(create.args([ARM, WINDOWS, WASM].map(|own| format!("rust-std-{own}={VERSION}"))))?;
    }
    let mut command = Command::new(toolchain.join("bin/cargo"));
    command.args(words.split(' ')).args(["--ignore-rust-version", "--target", machine]);
    command.env("RUSTC", toolchain.join("bin/rustc")).env("CARGO_TARGET_DIR", built());
    command.env("CARGO_BUILD_RUSTFLAGS", "-Dwarnings");
    command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", ARM_RUNNER.join(" "));
    Ok(command)
}

fn built() -> PathBuf {
    target().join("cross")
}

/// The command for this machine, from the build that the tests share.
fn native_command() -> Result<PathBuf> {
    run(&mut cargo("test -q --workspace --test interop --no-run"))?;
    Ok(target().join("debug/pml"))
}

fn windows() -> Result {
    let mut check = cross(WINDOWS, "check -q --workspace --exclude xtask")?;
    // Nothing is linked, so neither zstd's C nor a Python for Windows is needed.
    check.arg(format!("--config=target.{WINDOWS}.zstd.rustc-link-lib=['zstd']"));
    run(check.env("PYO3_NO_PYTHON", "1"))
}

fn wasm() -> Result {
    run(cross(WASM, "build -q -p pml-wasm")?.arg(UNOPTIMISED))?;
    let module = built().join(WASM).join("debug/pml_wasm.wasm");
    // Node would take far longer to optimise this module than to run it.
    let script = ["--liftoff-only", "wasm/tests/same_bits.mjs"];
    run(Command::new("node").args(script).arg(module).arg(native_command()?))
}

fn arm() -> Result {
    // With the command among them, the kernels' tests and the command share one build.
    let crates = "-p pml-tensor -p pml-gbdt -p pml-nn -p pml-classic -p pml-frame -p pml-cli";
    run(&mut cross(ARM, &format!("test -q {crates} --lib"))?)?;
    run(&mut cross(ARM, &format!("test -q {crates} --test interop --no-run"))?)?;

    let native = native_command()?;
    let emulated = built().join(ARM).join("debug/pml");
    for flags in TRAINING_RUNS {
        let on_x86 = trained(|| Command::new(&native), flags)?;
        let on_arm = trained(
            || {
                let mut command = Command::new(ARM_RUNNER[0]);
                command.args(&ARM_RUNNER[1..]).arg(&emulated).env("PML_SIMD", "neon");
                command
            },
            flags,
        )?;
        if on_x86 != on_arm {
            return Err(format!(
                "`pml train {flags}` gives another model or other predictions on Arm"
            ));
        }
    }
    Ok(())
}

/// The file that has the checksums of all the model's others, and the model's predictions.
fn trained(pml: impl Fn() -> Command, flags: &str) -> Result<[String; 2]> {
    let model = built().join("model");
    run(pml().args(["train", "--quiet", "--out"]).arg(&model).args(flags.split(' ')))?;
    let table = root().join(flags.split(' ').next().unwrap_or_default());
    let predictions = output(pml().arg("predict").arg(&model).arg(table))?;
    let config = std::fs::read_to_string(model.join("config.json"));
    Ok([config.map_err(|cause| format!("{}: {cause}", model.display()))?, predictions])
}
