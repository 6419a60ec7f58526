//! Checking each crate without the features that its siblings would switch on.

use crate::shell::{Result, UNOPTIMISED, cargo, run};

/// Each crate with a set of features under which it and its tests must compile without warnings.
const CHECKED: &[(&str, &str)] = &[
    ("pml-derive", ""),
    ("pml-tensor", ""),
    ("pml-tensor", "math"),
    ("pml-tensor", "linalg"),
    ("pml-model", ""),
    ("pml-store", ""),
    ("pml-gbdt", ""),
    ("pml-nn", ""),
    ("pml-classic", ""),
    ("pml-frame", ""),
    ("pml-frame", "parquet"),
    ("pml-frame", "excel"),
    ("pml-frame", "feather"),
    ("pml-frame", "json"),
    ("pml-frame", "libsvm"),
    ("pml-frame", "zip"),
    ("pml-learn", ""),
    ("pml-learn", "gbdt"),
    ("pml-learn", "nn"),
    ("pml-learn", "linear"),
    ("pml-learn", "store"),
    ("pml-learn", "linalg"),
    ("pml-learn", "frame"),
    ("pml-learn", "parquet"),
    ("pml-learn", "zstd"),
    ("pml-learn", "frame,gbdt,store"),
    ("pml-learn", "frame,nn,store"),
    ("pml-learn", "frame,linear,store"),
    ("pml-learn", "frame,classic"),
    ("pml-learn", "default"),
    ("pml-export", ""),
    ("pml-report", ""),
    ("pml-cli", ""),
    ("pml-ffi", ""),
];

/// Features only add items, so a set behaves differently only where it has to say what it lacks.
/// Between them, these sets of `pml-learn` lack each feature that has such a message, and each is the
/// least that scores one kind of model.
const TESTED: &[&str] = &["frame,gbdt,store", "parquet,nn,store"];

/// The flags that build `package` with only these `features`.
fn selection(package: &str, features: &str) -> String {
    format!("-p {package} -p workspace-hack --no-default-features --features={features}")
}

/// Goes through every set, and names all that fail.
pub(crate) fn check_each_set() -> Result {
    let mut failures = Vec::new();
    for (package, features) in CHECKED {
        eprintln!("checking {package} with the features [{features}]");
        let words = format!("clippy -q --tests {} -- -D warnings", selection(package, features));
        failures.extend(run(&mut cargo(&words)).err());
    }
    for features in TESTED {
        eprintln!("testing pml-learn with the features [{features}]");
        let mut command =
            cargo(&format!("test -q --test features {}", selection("pml-learn", features)));
        failures.extend(run(command.arg(UNOPTIMISED)).err());
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}
