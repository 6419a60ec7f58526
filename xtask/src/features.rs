//! Testing each crate without the features that its siblings would switch on.

use crate::shell::{Result, cargo, run};

/// Each crate, and the sets of features to try beside none at all.
const SETS: &[(&str, &[&str])] = &[
    ("pml-derive", &[]),
    ("pml-tensor", &["math", "linalg"]),
    ("pml-model", &[]),
    ("pml-store", &[]),
    ("pml-gbdt", &[]),
    ("pml-nn", &[]),
    ("pml-frame", &["parquet", "zstd"]),
    (
        "pml-learn",
        &[
            "gbdt",
            "nn",
            "store",
            "linalg",
            "frame",
            // The least that loads and scores a pipeline of each model.
            "frame,gbdt,store",
            "frame,nn,store",
            "parquet",
            "zstd",
            "default",
        ],
    ),
    ("pml-cli", &[]),
    ("pml-ffi", &[]),
];

/// Runs the tests of every set, and names all that fail. Documentation tests need every feature.
pub(crate) fn test_each_set() -> Result {
    let mut failures = Vec::new();
    for (package, sets) in SETS {
        for features in [""].iter().chain(*sets) {
            eprintln!("{package} with the features [{features}]");
            let words =
                format!("test -q --tests -p {package} --no-default-features --features={features}");
            failures.extend(run(&mut cargo(&words)).err());
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}
