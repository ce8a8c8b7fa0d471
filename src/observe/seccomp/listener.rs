//! The kernel's side of seccomp user notification.

use std::{
    io,
    os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
    path::PathBuf,
    time::Duration,
};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{
    Call,
    filter::{NATIVE_ARCH, is_linux_at_least},
};
use crate::observe::calls::Task;

// `_IOWR('!', n, size)` and `_IOW('!', 4, u64)`, from linux/seccomp.h.
const RECEIVE: u32 = 0xc050_2100;
const SEND: u32 = 0xc018_2101;
const SET_FLAGS: u32 = 0x4008_2104;
const SYNC_WAKE_UP: u64 = 1;

pub enum Reply {
    /// The kernel carries the call out.
    Continue,
    /// The call returns 0 without being carried out.
    Succeed,
    /// The call fails with this `errno`.
    Fail(i32),
    /// The call waits until the question in this file has been answered.
    Ask { runner: u32, file: PathBuf },
}

pub struct Listener(OwnedFd);

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Listener {
    pub fn new(descriptor: OwnedFd) -> Self {
        // Handing the core straight to the supervisor and back halves the cost of a call. A kernel
        // before 6.6 refuses, and is only slower.
        // SAFETY: this request takes its flags by value.
        unsafe { libc::ioctl(descriptor.as_raw_fd(), SET_FLAGS as _, SYNC_WAKE_UP) };
        Self(descriptor)
    }

    /// Answers calls until no process has the filter any more.
    pub fn serve(&self, mut answer: impl FnMut(&Call) -> Reply) {
        // Receiving alone would block for ever after the last exit, before Linux 6.11.
        let always_polls = !is_linux_at_least(6, 11);
        let mut missed = false;
        let mut first_unanswered = None;
        while !(always_polls || missed) || self.poll(PollFlags::IN, None).contains(PollFlags::IN) {
            // SAFETY: the kernel wants the structure zeroed, which is a valid value for it.
            let mut notice: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            // SAFETY: the request writes one `seccomp_notif`, and the pointer is to one.
            missed = unsafe { libc::ioctl(self.0.as_raw_fd(), RECEIVE as _, &raw mut notice) } != 0;
            if missed {
                // No process is left, or the caller was killed, or was interrupted and will call again.
                match io::Error::last_os_error().raw_os_error() {
                    Some(libc::ENOENT | libc::EINTR) => continue,
                    _ => return,
                }
            }
            let call = Call {
                id: notice.id,
                task: Task(notice.pid),
                number: notice.data.nr.into(),
                is_native: notice.data.arch == NATIVE_ARCH,
                args: notice.data.args,
                names_helper: None.into(),
                withdrawn_before: notice.id.wrapping_sub(*first_unanswered.get_or_insert(notice.id)),
            };
            let was_answered = self.reply(notice.id, &answer(&call));
            first_unanswered = Some(notice.id.wrapping_add(was_answered.into()));
        }
    }

    /// Whether the caller was still waiting.
    pub fn reply(&self, id: u64, reply: &Reply) -> bool {
        let (error, flags) = match reply {
            Reply::Continue => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Reply::Succeed => (0, 0),
            Reply::Fail(errno) => (-errno, 0),
            Reply::Ask { .. } => return true,
        };
        let mut response = libc::seccomp_notif_resp { id, val: 0, error, flags };
        loop {
            // SAFETY: the request reads one `seccomp_notif_resp`, and the pointer is to one.
            if unsafe { libc::ioctl(self.0.as_raw_fd(), SEND as _, &raw mut response) } == 0 {
                return true;
            }
            if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return false;
            }
        }
    }

    /// Whether the last process with the filter is gone within this time.
    pub fn hangs_up_within(&self, time: Duration) -> bool {
        self.poll(PollFlags::HUP, Timespec::try_from(time).ok()).contains(PollFlags::HUP)
    }

    fn poll(&self, events: PollFlags, timeout: Option<Timespec>) -> PollFlags {
        loop {
            let mut watched = [PollFd::new(&self.0, events)];
            let outcome = poll(&mut watched, timeout.as_ref());
            // The listener reports an error when a signal interrupts it.
            if outcome != Err(rustix::io::Errno::INTR) && watched[0].revents() != PollFlags::ERR {
                return watched[0].revents();
            }
        }
    }
}
