//! Testing each crate without the features that its siblings would switch on.

use crate::shell::{Result, cargo, run};

/// Each crate with a set of features, and whether its tests need optimised kernels.
const SETS: &[(&str, &str, Kernels)] = &[
    ("pml-derive", "", Kernels::Plain),
    ("pml-tensor", "", Kernels::Plain),
    ("pml-tensor", "math", Kernels::Plain),
    ("pml-tensor", "linalg", Kernels::Optimised),
    ("pml-model", "", Kernels::Plain),
    ("pml-store", "", Kernels::Plain),
    ("pml-gbdt", "", Kernels::Optimised),
    ("pml-nn", "", Kernels::Optimised),
    ("pml-frame", "", Kernels::Plain),
    ("pml-frame", "parquet", Kernels::Plain),
    ("pml-learn", "", Kernels::Plain),
    ("pml-learn", "gbdt", Kernels::Plain),
    ("pml-learn", "nn", Kernels::Plain),
    ("pml-learn", "store", Kernels::Plain),
    ("pml-learn", "linalg", Kernels::Plain),
    ("pml-learn", "frame", Kernels::Plain),
    ("pml-learn", "parquet", Kernels::Plain),
    ("pml-learn", "zstd", Kernels::Plain),
    // The least that loads and scores a pipeline of each model.
    ("pml-learn", "frame,gbdt,store", Kernels::Optimised),
    ("pml-learn", "frame,nn,store", Kernels::Plain),
    ("pml-learn", "default", Kernels::Optimised),
    ("pml-cli", "", Kernels::Optimised),
    ("pml-ffi", "", Kernels::Plain),
];

/// Every set compiles the tree anew, and optimising takes most of that time.
#[derive(Clone, Copy)]
enum Kernels {
    Plain,
    Optimised,
}

impl Kernels {
    fn unoptimised_packages(self) -> &'static str {
        match self {
            Self::Plain => {
                "pml-frame pml-learn pml-tensor pml-gbdt pml-nn faer nano-gemm-c32 nano-gemm-c64"
            }
            Self::Optimised => "pml-frame nano-gemm-c32 nano-gemm-c64",
        }
    }
}

/// Runs the tests of every set, and names all that fail. Documentation tests need every feature.
pub(crate) fn test_each_set() -> Result {
    let mut failures = Vec::new();
    for (package, features, kernels) in SETS {
        eprintln!("{package} with the features [{features}]");
        let mut command = cargo(&format!(
            "test -q --tests -p {package} --no-default-features --features={features}"
        ));
        for name in kernels.unoptimised_packages().split(' ') {
            command.arg(format!("--config=profile.dev.package.{name}.opt-level=0"));
        }
        failures.extend(run(&mut command).err());
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}
