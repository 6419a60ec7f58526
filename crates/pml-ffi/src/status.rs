//! Turning errors and panics into a status and a message for the thread.

use pml::{Error, ErrorKind};
use serde_json::json;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call ended.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PmlStatus {
    /// It succeeded.
    Ok = 0,
    /// A pointer is NULL, a buffer is too short, or text is not UTF-8.
    Argument = 1,
    /// The operating system refused a read or a write.
    Io = 2,
    /// A file or a cell does not have the form that it should.
    Parse = 3,
    /// Shapes or dtypes do not fit together.
    Shape = 4,
    /// A setting is unknown, out of range, or in conflict with another.
    Setting = 5,
    /// The data is well formed, but cannot be used as asked.
    Data = 6,
    /// A saved model is damaged, or of an unknown kind or version.
    Model = 7,
    /// A stated limit was passed, or memory could not be had.
    Limit = 8,
    /// A bug in PML. Please report it.
    Internal = 9,
}

pub(crate) struct Failure {
    status: PmlStatus,
    error: Error,
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self { status: PmlStatus::Argument, error: Error::new(ErrorKind::Data, message) }
    }

    fn panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let reason = payload.downcast_ref::<String>().map(String::as_str);
        let reason = reason.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        let message = format!("a bug in PML; please report it: {reason}");
        Self { status: PmlStatus::Internal, ..Self::argument(message) }
    }

    fn record(self) -> PmlStatus {
        let Self { status, error } = self;
        let details = json!({
            "kind": format!("{status:?}").to_lowercase(),
            "file": error.file().map(|file| file.to_string_lossy()),
            "line": error.line(),
            "row": error.row(),
            "column": error.column(),
        });
        let in_c = |text: String| CString::new(text.replace('\0', "\\0")).unwrap_or_default();
        let last = Last { message: in_c(error.to_string()), details: in_c(details.to_string()) };
        // A thread that is ending has no storage left, and gets the status alone.
        let _ = LAST.try_with(|slot| slot.replace(Some(last)));
        status
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Io => PmlStatus::Io,
            ErrorKind::Parse => PmlStatus::Parse,
            ErrorKind::Shape => PmlStatus::Shape,
            ErrorKind::Setting => PmlStatus::Setting,
            ErrorKind::Data => PmlStatus::Data,
            ErrorKind::Model => PmlStatus::Model,
            ErrorKind::Limit => PmlStatus::Limit,
            _ => PmlStatus::Internal,
        };
        Self { status, error }
    }
}

struct Last {
    message: CString,
    details: CString,
}

thread_local! {
    static LAST: RefCell<Option<Last>> = const { RefCell::new(None) };
}

/// Runs the body of an exported function.
pub(crate) fn call(body: impl FnOnce() -> Outcome) -> PmlStatus {
    let outcome = catch_unwind(AssertUnwindSafe(body));
    let outcome = outcome.unwrap_or_else(|payload| Err(Failure::panic(&*payload)));
    outcome.map_or_else(Failure::record, |()| PmlStatus::Ok)
}

/// Runs the body of an exported function that gives one handle.
pub(crate) fn return_handle<T>(
    out: Option<&mut *mut T>,
    make: impl FnOnce() -> Outcome<T>,
) -> PmlStatus {
    call(|| {
        let out = non_null(cleared(out), "out")?;
        *out = handle(make()?);
        Ok(())
    })
}

/// The same for a function that may have no handle to give.
pub(crate) fn return_optional<T>(
    out: Option<&mut *mut T>,
    make: impl FnOnce() -> Outcome<Option<T>>,
) -> PmlStatus {
    call(|| {
        let out = non_null(cleared(out), "out")?;
        *out = make()?.map_or(std::ptr::null_mut(), handle);
        Ok(())
    })
}

pub(crate) fn non_null<T>(argument: Option<T>, name: &str) -> Outcome<T> {
    argument.ok_or_else(|| Failure::argument(format!("{name} is NULL")))
}

/// `out`, holding NULL in case the call fails.
pub(crate) fn cleared<T>(mut out: Option<&mut *mut T>) -> Option<&mut *mut T> {
    if let Some(out) = &mut out {
        **out = std::ptr::null_mut();
    }
    out
}

pub(crate) fn handle<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

pub(crate) fn free<T>(handle: Option<Box<T>>) -> PmlStatus {
    call(|| {
        drop(handle);
        Ok(())
    })
}

fn last(part: impl FnOnce(&Last) -> &CString) -> Option<*const c_char> {
    LAST.try_with(|slot| slot.borrow().as_ref().map(|last| part(last).as_ptr())).ok()?
}

/// Why the latest failed call on this thread failed, or "". Valid until its next failed call.
#[unsafe(no_mangle)]
pub extern "C" fn pml_last_error() -> *const c_char {
    last(|last| &last.message).unwrap_or(c"".as_ptr())
}

/// The same failure as a JSON object: its `kind`, and its `file`, `line`, `row` and `column`, which
/// may be null. Lines and rows count from 1.
#[unsafe(no_mangle)]
pub extern "C" fn pml_last_error_details() -> *const c_char {
    last(|last| &last.details).unwrap_or(c"{}".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message() -> String {
        // SAFETY: the text lasts until this thread's next failure.
        unsafe { std::ffi::CStr::from_ptr(pml_last_error()) }.to_str().unwrap().into()
    }

    #[test]
    fn a_panic_becomes_a_status_and_a_message_of_its_own_thread() {
        let mut out = std::ptr::dangling_mut::<u8>();
        assert_eq!(return_handle(Some(&mut out), || panic!("index {}\0", 7)), PmlStatus::Internal);
        assert!(out.is_null());
        assert_eq!(call(|| Ok(())), PmlStatus::Ok);
        assert_eq!(message(), "a bug in PML; please report it: index 7\\0");
        assert_eq!(std::thread::spawn(message).join().unwrap(), "");
    }
}
