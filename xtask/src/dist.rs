//! An archive of the command, the library and the PHP package, for machines without Rust.

use crate::shell::{Result, cargo, output, root, run, target};
use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The tracked files that go in under their own paths.
const SOURCES: &str = "README.md ARCHITECTURE.md LICENSE-APACHE LICENSE-MIT composer.json data docs \
                       php/src php/examples php/autoload.php php/preload.php php/composer.json";
const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "pml.bash"), ("zsh", "_pml"), ("fish", "pml.fish")];

pub(crate) fn dist() -> Result {
    run(&mut cargo("build --release --locked"))?;
    let release = target().join("release");
    let archive = pack_and_try(&release, &release, &target().join("dist"), "gzip")?;
    println!("{}", archive.display());
    Ok(())
}

/// The same from what `cargo test` has built, which spares CI an optimised build.
pub(crate) fn try_test_build() -> Result {
    let debug = target().join("debug");
    pack_and_try(&debug, &debug.join("deps"), &debug.join("dist"), "gzip --fast").map(drop)
}

fn pack_and_try(programs: &Path, libraries: &Path, dist: &Path, gzip: &str) -> Result<PathBuf> {
    let name = format!("pml-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let folder = dist.join(&name);
    let archive = dist.join(format!("{name}.tar.gz"));
    clear(&folder)?;
    gather(programs, libraries, &folder)?;
    let mut tar = Command::new("tar");
    tar.args(["--use-compress-program", gzip, "-cf"]).arg(&archive);
    run(tar.arg("-C").arg(dist).arg(&name))?;

    // Outside the clone, where the package cannot fall back on the build folder.
    let elsewhere = std::env::temp_dir().join(format!("{name}-{}", std::process::id()));
    fs::create_dir(&elsewhere).map_err(failed(&elsewhere))?;
    let tried = run(Command::new("tar").arg("-xzf").arg(&archive).arg("-C").arg(&elsewhere))
        .and_then(|()| try_out(&elsewhere.join(&name)))
        .and_then(|()| try_with_composer(&archive, &elsewhere.join("artifacts")));
    clear(&elsewhere)?;
    tried.map(|()| archive)
}

fn gather(programs: &Path, libraries: &Path, folder: &Path) -> Result {
    let command = programs.join(format!("pml{EXE_SUFFIX}"));
    copy(&command, &folder.join(format!("bin/pml{EXE_SUFFIX}")))?;
    for file in [&format!("{DLL_PREFIX}pml_ffi{DLL_SUFFIX}"), "libpml_ffi.a"] {
        copy(&libraries.join(file), &folder.join("lib").join(file))?;
    }
    for file in ["include/pml.h", "examples/penguins.c"] {
        copy(&root().join("crates/pml-ffi").join(file), &folder.join(file))?;
    }
    let listed = output(Command::new("git").arg("ls-files").args(SOURCES.split_whitespace()))?;
    listed.lines().try_for_each(|file| copy(&root().join(file), &folder.join(file)))?;
    let completions = folder.join("completions");
    fs::create_dir(&completions).map_err(failed(&completions))?;
    COMPLETIONS.into_iter().try_for_each(|(shell, file)| {
        let script = output(Command::new(&command).args(["completions", shell]))?;
        fs::write(completions.join(file), script).map_err(failed(&completions))
    })
}

/// Trains from PHP and scores that model with the command, using the unpacked files alone.
fn try_out(folder: &Path) -> Result {
    let model = folder.join("model");
    let mut php = Command::new("php");
    php.env_remove("PML_LIBRARY").arg(folder.join("php/examples/penguins.php")).arg(&model);
    let mut pml = Command::new(folder.join("bin/pml"));
    pml.arg("predict").arg(&model).arg(folder.join("data/penguins.csv"));
    for command in [&mut php, &mut pml] {
        if !output(command)?.lines().any(|line| line.starts_with("Gentoo")) {
            return Err(format!("{command:?} did not predict the species Gentoo"));
        }
    }
    Ok(())
}

/// Installs the archive into a fresh project, which trains, and scores under php-fpm.
fn try_with_composer(archive: &Path, artifacts: &Path) -> Result {
    copy(archive, &artifacts.join("pml.tar.gz"))?;
    let mut php = Command::new("php");
    match output(php.args(["php/tests/scripts/composer.php", "artifact"]).arg(artifacts))?.trim() {
        "Gentoo, mapped in fpm-fcgi" => Ok(()),
        other => Err(format!("the project that Composer made answered: {other}")),
    }
}

fn copy(from: &Path, to: &Path) -> Result {
    to.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed(to))?;
    fs::copy(from, to).map(drop).map_err(failed(from))
}

fn clear(folder: &Path) -> Result {
    if folder.exists() { fs::remove_dir_all(folder).map_err(failed(folder)) } else { Ok(()) }
}

fn failed(path: &Path) -> impl FnOnce(std::io::Error) -> String {
    move |cause| format!("{}: {cause}", path.display())
}
