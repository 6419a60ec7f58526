//! Comparing the public API with that of an earlier revision.

use crate::shell::{Result, cargo, output, run, target};
use std::process::Command;

pub(crate) fn check(base: &str) -> Result {
    let revision = format!("{base}^{{commit}}");
    let commit = output(Command::new("git").args(["rev-parse", "--verify", "--quiet", &revision]))
        .map_err(|_| format!("{base} is no git revision; give a tag, a branch or a commit"))?;
    // Without a stated release type, a raised version number would excuse any break.
    let words = "semver-checks --workspace --release-type minor --baseline-rev";
    run(checker()?.args(words.split(' ')).arg(commit.trim()))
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
