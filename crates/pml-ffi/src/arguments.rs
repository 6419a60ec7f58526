//! Checking what C passes in.

use crate::status::{Failure, Outcome, non_null};
use std::ffi::{CStr, c_char};
use std::path::Path;

/// A `const char *` argument. Only C can make one, and promises that it is NULL or a C string that
/// lasts for the call.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: what is not NULL is a C string that outlives the call, and so this value.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub(crate) fn optional(&self, name: &str) -> Outcome<Option<&str>> {
        let text = self.bytes().map(str::from_utf8).transpose();
        text.map_err(|cause| Failure::argument(format!("{name} is not UTF-8: {cause}")))
    }

    pub(crate) fn get(&self, name: &str) -> Outcome<&str> {
        non_null(self.optional(name)?, name)
    }

    /// Unix paths need not be UTF-8.
    pub(crate) fn path(&self, name: &str) -> Outcome<&Path> {
        #[cfg(unix)]
        let path: &std::ffi::OsStr =
            std::os::unix::ffi::OsStrExt::from_bytes(non_null(self.bytes(), name)?);
        #[cfg(not(unix))]
        let path = self.get(name)?;
        if path.is_empty() {
            return Err(Failure::argument(format!("{name} is empty")));
        }
        Ok(Path::new(path))
    }
}

/// `start` must be NULL or lead to `len` values that stay unchanged during `'a`.
pub(crate) unsafe fn array<'a, T>(start: *const T, len: usize, name: &str) -> Outcome<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    non_null((!start.is_null()).then_some(()), name)?;
    if !start.is_aligned() || len > isize::MAX as usize / size_of::<T>() {
        return Err(Failure::argument(format!("{name} is not an aligned array of {len} values")));
    }
    // SAFETY: the caller vouches for the values; the pointer and the size were checked above.
    Ok(unsafe { std::slice::from_raw_parts(start, len) })
}

/// `out` must be NULL or have room for `capacity` values.
pub(crate) unsafe fn copy_out<T: Copy>(values: &[T], out: *mut T, capacity: usize) -> Outcome {
    if capacity < values.len() {
        let message = format!("capacity is {capacity}, but must be at least {}", values.len());
        return Err(Failure::argument(message));
    }
    if !values.is_empty() {
        non_null((!out.is_null()).then_some(()), "out")?;
        // SAFETY: there is room, as checked above. Bytes need no alignment.
        unsafe { out.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
    }
    Ok(())
}
