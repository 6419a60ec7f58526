//! Leaving no unfinished file behind when the command is ended from outside.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int};
use std::path::Path;
use std::sync::atomic::{AtomicPtr, Ordering};

/// The paths of the last files that a command began, or null. No command writes more than two at a
/// time. They are never freed, because a handler may be reading them.
static UNFINISHED: [AtomicPtr<c_char>; 2] = [const { AtomicPtr::new(std::ptr::null_mut()) }; 2];

/// Has the file at `path` removed, if there still is one, when the command ends abruptly.
pub(crate) fn remove_on_exit(path: &Path) {
    if let Ok(path) = CString::new(path.as_os_str().as_encoded_bytes()) {
        UNFINISHED[1].store(UNFINISHED[0].load(Ordering::Acquire), Ordering::Release);
        UNFINISHED[0].store(path.into_raw(), Ordering::Release);
    }
}

/// Ends the command without allocating, locking or running destructors.
pub(crate) fn exit_at_once(code: c_int) -> ! {
    remove_unfinished();
    // SAFETY: `_exit` may be called at any moment.
    unsafe { libc::_exit(code) }
}

fn remove_unfinished() {
    let paths = UNFINISHED.iter().map(|path| path.load(Ordering::Acquire));
    for path in paths.filter(|path| !path.is_null()) {
        // SAFETY: the path is a C string that lives for ever, and a handler may call `unlink`.
        unsafe { libc::unlink(path) };
    }
}

#[cfg(unix)]
pub(crate) fn install_handlers() {
    // SAFETY: all zeros is a valid `sigaction`, and the handler makes only signal-safe calls.
    unsafe {
        // A write past `ulimit -f` then fails with an error.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGXCPU] {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            // What `nohup` or a shell has set to be ignored stays so.
            if action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = on_signal as extern "C" fn(c_int) as libc::sighandler_t;
                action.sa_flags = libc::SA_NODEFER;
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }
}

#[cfg(not(unix))]
pub(crate) fn install_handlers() {}

#[cfg(unix)]
extern "C" fn on_signal(signal: c_int) {
    remove_unfinished();
    // Dying of the signal itself tells a calling script to stop too.
    // SAFETY: a handler may make both calls.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    // The first process of a container does not die of it.
    exit_at_once(128 + signal);
}
