//! Text and bytes that the library gives back.

use crate::status::{Outcome, PmlStatus, call, free, non_null};
use pml::{Error, ErrorKind};
use serde::Serialize;
use std::ffi::c_char;

/// Text, JSON or bytes from the library.
pub struct PmlBuffer(Vec<u8>);

impl PmlBuffer {
    pub(crate) fn new(contents: impl Into<Vec<u8>>) -> Self {
        let mut bytes = contents.into();
        bytes.reserve_exact(1);
        bytes.push(0);
        Self(bytes)
    }

    pub(crate) fn json(value: &impl Serialize) -> Outcome<Self> {
        let bytes = serde_json::to_vec(value)
            .map_err(|cause| Error::new(ErrorKind::Data, format!("cannot write JSON: {cause}")))?;
        Ok(Self::new(bytes))
    }
}

/// Lends the contents until the buffer is freed. A zero byte follows them, which `size` does not
/// count. `size` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn pml_buffer_contents(
    buffer: Option<&PmlBuffer>,
    contents: Option<&mut *const c_char>,
    size: Option<&mut usize>,
) -> PmlStatus {
    call(|| {
        let bytes = &non_null(buffer, "buffer")?.0;
        *non_null(contents, "contents")? = bytes.as_ptr().cast();
        if let Some(size) = size {
            *size = bytes.len() - 1;
        }
        Ok(())
    })
}

/// Frees a buffer.
#[unsafe(no_mangle)]
pub extern "C" fn pml_buffer_free(buffer: Option<Box<PmlBuffer>>) -> PmlStatus {
    free(buffer)
}
