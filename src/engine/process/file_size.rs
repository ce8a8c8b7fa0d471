//! Living with a limit on the size of files, as from `ulimit -f`.

use std::{
    io,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::model::Exit;

/// Whether Click was started with the limit's signal ignored.
static WAS_IGNORED: AtomicBool = AtomicBool::new(false);

/// Makes a write of Click's past the limit an error, and not its death. The signal is caught and not
/// ignored, since only the former is undone when a command starts.
pub fn survive_limit() {
    extern "C" fn do_nothing(_signal: libc::c_int) {}
    // SAFETY: the handler does nothing, so it may run at any moment.
    unsafe {
        if libc::signal(libc::SIGXFSZ, do_nothing as *const () as libc::sighandler_t) == libc::SIG_IGN {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            WAS_IGNORED.store(true, Relaxed);
        }
    }
}

/// How the command would have ended, had the write that failed with `error` been its own.
pub fn death_by(error: &io::Error) -> Option<Exit> {
    (error.kind() == io::ErrorKind::FileTooLarge && !WAS_IGNORED.load(Relaxed))
        .then_some(Exit::Signal(libc::SIGXFSZ))
}
