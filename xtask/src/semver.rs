//! Comparing the Rust API and the C header with those of an earlier revision.

use crate::shell::{Result, cargo, output, root, run, target, tool};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const HEADER: &str = "crates/pml-ffi/include/pml.h";
const CHECKER_VERSION: &str = "0.51.0";

/// The packages whose Rust API is promised, each with the name of its library.
const LIBRARIES: &[(&str, &str)] = &[
    ("pml-tensor", "pml_tensor"),
    ("pml-model", "pml_model"),
    ("pml-classic", "pml_classic"),
    ("pml-frame", "pml_frame"),
    ("pml-gbdt", "pml_gbdt"),
    ("pml-nn", "pml_nn"),
    ("pml-store", "pml_store"),
    ("pml-learn", "pml"),
    ("pml-report", "pml_report"),
    ("pml-export", "pml_export"),
];

pub(crate) fn check(base: &str) -> Result {
    let revision = format!("{base}^{{commit}}");
    let commit = output(Command::new("git").args(["rev-parse", "--verify", "--quiet", &revision]))
        .map_err(|_| format!("{base} is no git revision; give a tag, a branch or a commit"))?;
    check_header(commit.trim())?;
    let folder = target().join("semver");
    let released = folder.join("released");
    check_out(commit.trim(), &released)?;
    // Cargo cannot tell the crates of the two sides apart, so they cannot share a folder.
    let old = document(&released, &folder.join("build"))?;
    let new = document(root(), &target())?;
    for (package, library) in LIBRARIES {
        if !released.join("crates").join(package).exists() {
            continue;
        }
        check_features(package, &released)?;
        // Without a stated release type, a raised version number would excuse any break.
        let mut command = checker()?;
        command.args(["semver-checks", "--release-type", "minor"]);
        command.arg("--baseline-rustdoc").arg(old.join(library).with_extension("json"));
        command.arg("--current-rustdoc").arg(new.join(library).with_extension("json"));
        run(&mut command)?;
    }
    Ok(())
}

/// Puts the files of `commit` in `folder`, in place of what it held.
fn check_out(commit: &str, folder: &Path) -> Result {
    let _ = std::fs::remove_dir_all(folder);
    std::fs::create_dir_all(folder).map_err(|cause| format!("{}: {cause}", folder.display()))?;
    let archive = folder.with_extension("tar");
    run(Command::new("git").args(["archive", commit, "-o"]).arg(&archive))?;
    // With the time of now, so that Cargo keeps nothing that it built from another commit.
    run(Command::new("tar").arg("-xmf").arg(&archive).arg("-C").arg(folder))
}

/// Writes rustdoc's JSON for the `workspace` under `built`, and returns its folder. Left to itself, the
/// checker would compile the dependencies anew for each crate and each side.
fn document(workspace: &Path, built: &Path) -> Result<PathBuf> {
    let in_workspace = |words: &str| {
        let mut command = cargo(words);
        command.arg("--manifest-path").arg(workspace.join("Cargo.toml"));
        command.env("CARGO_TARGET_DIR", built);
        command
    };
    // No file of an earlier run may stand in for one that is not written.
    run(&mut in_workspace("clean -q --doc"))?;
    let words = "doc -q --locked --no-deps --lib --all-features --workspace --exclude pml-ffi --exclude pml-cli --exclude pml-python --exclude xtask";
    run(in_workspace(words).env("RUSTDOC", root().join("xtask/rustdoc-json")))?;
    Ok(built.join("doc"))
}

/// Fails if `package` has lost a feature, or one that was on by default.
fn check_features(package: &str, released: &Path) -> Result {
    for (which, flag) in [("default feature", ""), ("feature", " --all-features")] {
        let features = |workspace: &Path| {
            let mut tree =
                cargo(&format!("tree -q -p {package} -e normal --depth 0 -f {{f}}{flag}"));
            let listed = output(tree.arg("--manifest-path").arg(workspace.join("Cargo.toml")))?;
            Result::Ok(
                listed.trim().split_terminator(',').map(String::from).collect::<BTreeSet<_>>(),
            )
        };
        if let Some(lost) = features(released)?.difference(&features(root())?).next() {
            return Err(format!("{package} has lost the {which} {lost}"));
        }
    }
    Ok(())
}

fn check_header(commit: &str) -> Result {
    let old = output(Command::new("git").args(["show", &format!("{commit}:{HEADER}")]))?;
    let new = std::fs::read_to_string(root().join(HEADER));
    match lost(&old, &new.map_err(|cause| format!("{HEADER}: {cause}"))?)[..] {
        [] => Ok(()),
        ref lost => Err(format!("{HEADER} has changed or lost:\n{}", lost.join("\n"))),
    }
}

/// The declarations of the header `old` that `new` does not have.
fn lost(old: &str, new: &str) -> Vec<String> {
    declarations(old).difference(&declarations(new)).cloned().collect()
}

/// Each macro, function, whole struct and enumerator, without comments and line breaks.
fn declarations(header: &str) -> BTreeSet<String> {
    let lines = header.lines().map(str::trim).filter(|line| !line.starts_with("//"));
    let mut all = BTreeSet::new();
    let mut open = String::new();
    for line in lines.filter(|line| !line.is_empty()) {
        // An enumeration may gain values, so each of them counts by itself.
        if line.starts_with('#') || line.contains(" = ") {
            all.insert(line.into());
            continue;
        }
        open.extend([if open.is_empty() { "" } else { " " }, line]);
        if line.ends_with(';') && open.contains('{') == open.contains('}') {
            all.insert(std::mem::take(&mut open));
        }
    }
    all
}

/// The user's own cargo-semver-checks, or else one that is built under `target/` on first use.
fn checker() -> Result<Command> {
    if cargo("semver-checks --version").output().is_ok_and(|done| done.status.success()) {
        return Ok(Command::new(env!("CARGO")));
    }
    Ok(Command::new(tool("cargo-semver-checks", CHECKER_VERSION)?))
}

#[cfg(test)]
mod tests {
    use super::lost;

    #[test]
    fn a_header_may_gain_but_not_change() {
        let header = include_str!("../../crates/pml-ffi/include/pml.h");
        let lost_by = |old: &str, new: &str| {
            assert!(header.contains(old));
            lost(header, &header.replacen(old, new, 1)).len()
        };
        assert_eq!(lost_by("// How a call ended.", "int pml_more(void);"), 0);
        assert_eq!(lost_by("} PmlStatus;", "PML_STATUS_MORE = 10,\n} PmlStatus;"), 0);
        assert_eq!(lost_by("PML_STATUS_IO = 2", "PML_STATUS_IO = 10"), 1);
        assert_eq!(lost_by("set_count(size_t count)", "set_count(int count)"), 1);
        assert_eq!(lost_by("int ndim;", "int more;\nint ndim;"), 1);
    }
}
