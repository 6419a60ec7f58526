//! The library as a whole: its version, its declarations and its threads.

use crate::status::{PmlStatus, call, non_null};
use std::ffi::c_char;

/// Rises only when a program that was built for an older header would break.
pub const PML_ABI_VERSION: u32 = 1;

/// The PML_ABI_VERSION of the library that was loaded.
#[unsafe(no_mangle)]
pub extern "C" fn pml_abi_version() -> u32 {
    PML_ABI_VERSION
}

/// The text of this header, for languages that read declarations at run time.
#[unsafe(no_mangle)]
pub extern "C" fn pml_header() -> *const c_char {
    concat!(include_str!("../include/pml.h"), "\0").as_ptr().cast()
}

/// The most threads that a large job uses: the count that was set, else PML_THREADS, else the CPUs
/// that affinity and quota allow. A bad PML_THREADS fails this call and training, but not scoring.
#[unsafe(no_mangle)]
pub extern "C" fn pml_threads_count(out: Option<&mut usize>) -> PmlStatus {
    call(|| {
        *non_null(out, "out")? = pml::threads::try_count()?;
        Ok(())
    })
}

/// Sets that count for the process, from 1 to 1024. With 1, no thread is started.
#[unsafe(no_mangle)]
pub extern "C" fn pml_threads_set_count(count: usize) -> PmlStatus {
    call(|| Ok(pml::threads::set_count(count)?))
}
