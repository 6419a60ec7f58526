//! Generating the C header.

use crate::shell::{Result, cargo, root, run};

pub(crate) fn write() -> Result {
    // The library embeds the header, so it cannot be built without one.
    let path = root().join("crates/pml-ffi/include/pml.h");
    if !path.exists() {
        std::fs::write(&path, "").map_err(|cause| format!("{}: {cause}", path.display()))?;
    }
    run(cargo("test -q --workspace --test header").env("PML_WRITE_HEADER", "1"))
}
