//! Running other programs from the workspace's root.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) type Result<T = ()> = std::result::Result<T, String>;

/// For a build that is used so briefly that optimising it would take far longer.
pub(crate) const UNOPTIMISED: &str = "--config=profile.dev.opt-level=0";

/// The least code to generate. A package's own profile may optimise its dependencies.
const QUICKEST_BUILD: [&str; 5] = [
    "debug=false",
    "debug-assertions=false",
    "overflow-checks=false",
    "codegen-units=2",
    r#"package."*".opt-level=0"#,
];

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

/// The name and the folder of each of the product's crates.
pub(crate) fn crates() -> Result<Vec<(String, PathBuf)>> {
    let folders =
        std::fs::read_dir(root().join("crates")).map_err(|cause| format!("crates: {cause}"))?;
    let named = folders.flatten().map(|own| (own.file_name().to_string_lossy().into(), own.path()));
    Ok(named.chain([("pml-python".into(), root().join("python"))]).collect())
}

pub(crate) fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub(crate) fn cargo(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(words.split(' '));
    command
}

/// A program from the package of its name, built under `target/` on first use. It is not optimised,
/// because that would take far longer than it saves.
pub(crate) fn tool(name: &str, version: &str) -> Result<PathBuf> {
    let folder = target().join(format!("{name}-{version}"));
    let program = folder.join("bin").join(name);
    if !program.exists() {
        let mut install = cargo(&format!("install -q --locked --debug {name}@{version} --root"));
        install.arg(&folder);
        // Machine code is then made only for the functions that the program calls.
        install.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", "-Zhint-mostly-unused");
        run(install.args(QUICKEST_BUILD.map(|setting| format!("--config=profile.dev.{setting}"))))?;
    }
    Ok(program)
}

pub(crate) fn run(command: &mut Command) -> Result {
    output(command.stdout(Stdio::inherit())).map(drop)
}

pub(crate) fn output(command: &mut Command) -> Result<String> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let shown = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    match command.current_dir(root()).stderr(Stdio::inherit()).output() {
        Ok(done) if done.status.success() => Ok(String::from_utf8_lossy(&done.stdout).into()),
        Ok(done) => Err(format!("`{shown}` failed ({})", done.status)),
        Err(cause) => Err(format!("cannot start `{shown}`: {cause}")),
    }
}
