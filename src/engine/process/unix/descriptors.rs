//! Click's own standard streams.

use std::{
    fs::File,
    io,
    os::fd::{AsFd, BorrowedFd, FromRawFd},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{FileType, fstat},
    io::Errno,
};

use crate::{engine::process::AGENT_DESCRIPTOR, model::Stream, reuse::Stdin};

fn are_one(a: impl AsFd, b: impl AsFd) -> bool {
    matches!((fstat(a), fstat(b)), (Ok(a), Ok(b)) if (a.st_dev, a.st_ino) == (b.st_dev, b.st_ino))
}

pub fn streams_are_one() -> bool {
    are_one(io::stdout(), io::stderr())
}

/// The descriptor that leads to the agent, which no child will inherit, and whether stdout does too.
pub fn take_agent_descriptor() -> Option<(File, bool)> {
    let number = std::env::var(AGENT_DESCRIPTOR).ok()?.parse().ok().filter(|number| *number > 2)?;
    // SAFETY: these requests take no pointer, and fail harmlessly on a closed descriptor.
    let is_inherited = unsafe {
        libc::fcntl(number, libc::F_GETFD) == 0 && libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) == 0
    };
    // SAFETY: it was open without close-on-exec, so it came from the parent and nothing here owns it.
    let file = is_inherited.then(|| unsafe { File::from_raw_fd(number) })?;
    let is_direct = are_one(&file, io::stdout());
    Some((file, is_direct))
}

pub fn own_descriptor(stream: Stream) -> BorrowedFd<'static> {
    match stream {
        Stream::Stdout => rustix::stdio::stdout(),
        Stream::Stderr => rustix::stdio::stderr(),
    }
}

/// Writes without a buffer, and waits where another process has made the stream non-blocking.
pub fn write_all(stream: Stream, mut bytes: &[u8]) -> io::Result<()> {
    let descriptor = own_descriptor(stream);
    while !bytes.is_empty() {
        match rustix::io::write(descriptor, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::INTR) => {}
            Err(Errno::AGAIN) => _ = poll(&mut [PollFd::new(&descriptor, PollFlags::OUT)], None),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// What stdin holds, found without taking anything from it.
pub fn stdin() -> Stdin {
    let descriptor = rustix::stdio::stdin();
    let Ok(stat) = fstat(descriptor) else { return Stdin::Empty };
    let waiting = rustix::io::ioctl_fionread(descriptor).unwrap_or(0);
    match FileType::from_raw_mode(stat.st_mode) {
        _ if rustix::termios::isatty(descriptor) => Stdin::Open,
        FileType::CharacterDevice
            if rustix::fs::stat("/dev/null").is_ok_and(|null| null.st_rdev == stat.st_rdev) =>
        {
            Stdin::Empty
        }
        FileType::RegularFile if stat.st_size == 0 => Stdin::Empty,
        FileType::Fifo | FileType::Socket if waiting == 0 => {
            let mut watched = [PollFd::new(&descriptor, PollFlags::IN)];
            let is_ready = poll(&mut watched, Some(&Timespec::default())).is_ok_and(|ready| ready > 0);
            // Ready with nothing to read is the end, unless bytes came in between the two looks.
            match (is_ready, rustix::io::ioctl_fionread(descriptor).unwrap_or(0)) {
                (true, 0) => Stdin::Empty,
                (false, 0) => Stdin::Open,
                _ => Stdin::Waiting,
            }
        }
        _ => Stdin::Waiting,
    }
}
