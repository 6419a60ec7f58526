//! Comparing the Rust API and the C header with those of an earlier revision.

use crate::shell::{Result, cargo, output, root, run, target};
use std::collections::BTreeSet;
use std::process::Command;

const HEADER: &str = "crates/pml-ffi/include/pml.h";

pub(crate) fn check(base: &str) -> Result {
    let revision = format!("{base}^{{commit}}");
    let commit = output(Command::new("git").args(["rev-parse", "--verify", "--quiet", &revision]))
        .map_err(|_| format!("{base} is no git revision; give a tag, a branch or a commit"))?;
    check_header(commit.trim())?;
    // Without a stated release type, a raised version number would excuse any break.
    let words = "semver-checks --workspace --exclude pml-ffi --release-type minor --baseline-rev";
    run(checker()?.args(words.split(' ')).arg(commit.trim()))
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
    let tools = target().join("tools");
    run(cargo("install --locked cargo-semver-checks --root").arg(&tools))?;
    Ok(Command::new(tools.join("bin/cargo-semver-checks")))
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
