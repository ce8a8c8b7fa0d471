//! Noticing when a signal has made a call fail that cannot fail without the observer.
//!
//! A call that waits for the supervisor is withdrawn when a signal comes. The kernel then makes it
//! again, unless the signal's handler lacks `SA_RESTART`: that gives `EINTR`. Notifications are
//! numbered, so a withdrawn call shows as a gap, but nothing says whose it was. A gap therefore counts
//! once the run has such a handler for a signal that can come.

use std::io;

use libc::{SIGALRM, SIGCHLD, SIGIO, SIGPROF, SIGVTALRM, SIGXCPU};

use crate::observe::calls::Task;

/// Signals that a thread raises in itself, or that cannot be caught. They withdraw no call.
#[rustfmt::skip]
pub const HARMLESS: &[i32] = &[
    0, libc::SIGABRT, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGKILL, libc::SIGPIPE, libc::SIGSEGV,
    libc::SIGSTOP, libc::SIGSYS, libc::SIGTRAP, libc::SIGURG, libc::SIGXFSZ,
];
pub const LAST_STANDARD: i32 = 31;

/// These come from the kernel, with no call to announce them.
const UNANNOUNCED: u64 = set_of(&[SIGALRM, SIGCHLD, SIGIO, SIGPROF, SIGVTALRM, SIGXCPU]);
/// These come from a pseudo-terminal.
const FROM_TERMINAL: u64 =
    set_of(&[libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP, libc::SIGWINCH]);
/// Real-time signals past the C library's own. Their handlers are not watched, for speed.
const REAL_TIME: u64 = u64::MAX << 33;

const fn set_of(signals: &[i32]) -> u64 {
    match signals {
        [] => 0,
        [signal @ 1..=64, rest @ ..] => 1 << (*signal - 1) | set_of(rest),
        [_, rest @ ..] => set_of(rest),
    }
}

pub struct Interruptions {
    /// The signals for which some process has had a handler without `SA_RESTART`.
    interrupting: u64,
    can_come: u64,
    /// How many calls may have failed.
    pub suspected: u64,
}

impl Interruptions {
    pub fn new() -> Self {
        Self { interrupting: REAL_TIME, can_come: UNANNOUNCED, suspected: 0 }
    }

    /// `action` is the address of the kernel's `struct sigaction`: the handler, then the flags.
    pub fn set_handler(&mut self, task: Task, signal: i32, action: u64) -> io::Result<()> {
        if task.read_u64(action)? <= libc::SIG_IGN as u64 {
            return Ok(());
        }
        let flags_at = action.wrapping_add(8);
        let flags = task.read_u64(flags_at)?;
        let has = |flag: i32| flags & u64::from(flag as u32) != 0;
        // Node's handlers of this kind tidy up and raise the signal again. System V's also has SA_NODEFER.
        let ends_process = has(libc::SA_RESETHAND) && !has(libc::SA_NODEFER);
        // These shells only set a flag in the handler and repeat whatever it interrupts, apart from the
        // calls that the observer makes interruptible. With SA_RESTART they behave as they do bare.
        let is_mended = || {
            signal == SIGCHLD
                && matches!(&task.program()[..], b"dash" | b"busybox")
                && task.write_u64(flags_at, flags | libc::SA_RESTART as u64).is_ok()
        };
        // The handlers of `sort` end it too, and reset themselves.
        if !has(libc::SA_RESTART) && !ends_process && !is_mended() && task.program() != "sort" {
            self.interrupting |= set_of(&[signal]);
        }
        Ok(())
    }

    pub fn send(&mut self, signal: i32) {
        self.can_come |= set_of(&[signal]);
    }

    /// `event` is the address of a `struct sigevent`: a value, then the signal. Without one it is SIGALRM.
    pub fn create_timer(&mut self, task: Task, event: u64) -> io::Result<()> {
        if event != 0 {
            self.send(task.read_u64(event.wrapping_add(8))? as i32);
        }
        Ok(())
    }

    pub fn open_terminal(&mut self) {
        self.can_come |= FROM_TERMINAL;
    }

    /// Whether one of these withdrawn calls may have failed.
    pub fn withdraw(&mut self, calls: u64) -> bool {
        let may_have_failed = calls > 0 && self.interrupting & self.can_come != 0;
        self.suspected += if may_have_failed { calls } else { 0 };
        may_have_failed
    }
}
