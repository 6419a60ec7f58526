//! The rules on which crate may know which.

use crate::shell::{Result, cargo, crates, output};

const SHARED: &[&str] = &["pml-tensor", "pml-model"];

/// Each crate, and the crates of the workspace that it may depend on directly.
const ALLOWED: &[(&str, &[&str])] = &[
    ("pml-tensor", &[]),
    ("pml-derive", &[]),
    ("pml-model", &["pml-tensor", "pml-derive"]),
    ("pml-classic", SHARED),
    ("pml-frame", SHARED),
    ("pml-gbdt", SHARED),
    ("pml-mpi", &["pml-model"]),
    ("pml-nn", SHARED),
    ("pml-store", SHARED),
    (
        "pml-learn",
        &["pml-tensor", "pml-model", "pml-classic", "pml-frame", "pml-gbdt", "pml-nn", "pml-store"],
    ),
    ("pml-report", &["pml-learn"]),
    ("pml-export", &["pml-learn"]),
    ("pml-cli", &["pml-learn", "pml-export", "pml-mpi", "pml-report"]),
    ("pml-ffi", &["pml-learn", "pml-export", "pml-report"]),
    ("pml-python", &["pml-learn", "pml-export", "pml-report"]),
];

/// What a crate with its default features must not compile, however indirectly.
const FORBIDDEN: &[(&str, &[&str])] = &[
    ("pml-gbdt", &["faer", "arrow-array", "arrow-buffer"]),
    ("pml-store", &["faer", "arrow-array", "arrow-buffer"]),
    ("pml-frame", &["faer"]),
    ("pml-learn", &["cc"]),
];

pub(crate) fn check() -> Result {
    for (name, _) in crates()? {
        let allowed =
            rule(ALLOWED, &name).ok_or(format!("{name} has no rule in xtask/src/edges.rs"))?;
        let direct = dependencies(&name, "--all-features --depth 1")?;
        let strays = direct
            .iter()
            .filter(|other| other.starts_with("pml-") && !allowed.contains(&other.as_str()));
        let all = dependencies(&name, "--depth 99")?;
        let forbidden = rule(FORBIDDEN, &name).unwrap_or_default();
        if let Some(other) =
            strays.chain(all.iter().filter(|other| forbidden.contains(&other.as_str()))).next()
        {
            return Err(format!("{name} must not depend on {other}; see ARCHITECTURE.md"));
        }
    }
    Ok(())
}

fn rule(rules: &[(&str, &'static [&'static str])], name: &str) -> Option<&'static [&'static str]> {
    rules.iter().find(|(owner, _)| *owner == name).map(|(_, crates)| *crates)
}

fn dependencies(name: &str, options: &str) -> Result<Vec<String>> {
    let tree =
        output(&mut cargo(&format!("tree -q -p {name} -e normal,build --prefix none {options}")))?;
    Ok(tree.lines().skip(1).filter_map(|line| line.split(' ').next()).map(String::from).collect())
}
