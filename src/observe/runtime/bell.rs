//! How a probe that waits wakes Click: it writes a byte to the named pipe `bell`. The other records are
//! then handled many at a time, and cost the run no switch between processes.

use std::{fs::File, io::Write, path::Path, thread, time::Duration};

/// A ring may be lost, and Click is to look at a path soon after the run did.
#[cfg(unix)]
const LONGEST_SLEEP: Duration = Duration::from_millis(8);

/// It has no pipe on Windows, or where a sandbox or the file system refuses one.
pub struct Bell(Option<File>);

impl Bell {
    pub fn hang(folder: &Path) -> Self {
        Self(named_pipe(&folder.join("bell")))
    }

    pub fn ring(&self) {
        let _ = self.0.as_ref().map(|mut pipe| pipe.write(b"!"));
    }

    /// Returns when the log is worth reading. Without a pipe that is the sooner, the busier the run is.
    pub fn sleep(&self, quiet_for: Duration) {
        match &self.0 {
            #[cfg(unix)]
            Some(pipe) => await_ring(pipe),
            _ => thread::sleep((quiet_for / 8).clamp(Duration::from_micros(40), Duration::from_millis(2))),
        }
    }
}

#[cfg(unix)]
fn named_pipe(path: &Path) -> Option<File> {
    use rustix::fs::{Mode, OFlags, open};
    let name = std::ffi::CString::new(path.as_os_str().as_encoded_bytes()).ok()?;
    // SAFETY: the name ends in a NUL and outlives the call. rustix's `mkfifoat` would need macOS 13.
    let is_made = unsafe { libc::mkfifo(name.as_ptr(), 0o600) } == 0;
    // Open both ways, it never reads as ended.
    let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
    is_made.then(|| open(path, flags, Mode::empty()).ok().map(File::from)).flatten()
}

#[cfg(not(unix))]
fn named_pipe(_path: &Path) -> Option<File> {
    None
}

#[cfg(unix)]
fn await_ring(pipe: &File) {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let limit = Timespec { tv_sec: 0, tv_nsec: LONGEST_SLEEP.subsec_nanos().into() };
    if poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&limit)).is_ok_and(|ready| ready > 0) {
        let _ = rustix::io::read(pipe, &mut [0; 64]);
    }
}
