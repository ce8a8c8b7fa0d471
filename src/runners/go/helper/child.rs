//! Standing between a parent and its child without either noticing.

use std::{
    io,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Command, ExitCode, ExitStatus},
};

use rustix::process::{Resource, Rlimit, Signal, getppid, set_parent_process_death_signal, setrlimit};

/// A signal to the whole group reaches the child by itself, so only the parent's are passed on. They all
/// stay blocked afterwards.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    // SAFETY: the sets are plain data, and the calls only read or fill them.
    let (waited, before) = unsafe {
        let (mut waited, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&raw mut waited);
        for stop in [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU] {
            libc::sigdelset(&raw mut waited, stop);
        }
        libc::sigprocmask(libc::SIG_BLOCK, &raw const waited, &raw mut before);
        // Ignored, it would never come. Go has a handler for it either way.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        (waited, before)
    };
    // SAFETY: the closure makes two system calls and allocates nothing, as is required after fork.
    unsafe {
        command.pre_exec(move || {
            libc::sigprocmask(libc::SIG_SETMASK, &raw const before, std::ptr::null_mut());
            // That one cannot be passed on.
            Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
        })
    };
    let mut child = once_free(|| command.spawn())?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // SAFETY: the call fills `info`, whose sender is zero or a process id. The child has not been
        // waited for, so its id is still its own.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            let signal = libc::sigwaitinfo(&raw const waited, &raw mut info);
            if signal > 0 && getppid().is_some_and(|parent| parent.as_raw_pid() == info.si_pid()) {
                libc::kill(child.id().cast_signed(), signal);
            }
        }
    }
}

/// Ends this process as the child ended, or as a shell does that cannot start it.
pub fn end_like(command: &Command, ended: io::Result<ExitStatus>) -> ExitCode {
    let status = match ended {
        Ok(status) => status,
        Err(error) => {
            eprintln!("click: {}: {error}", command.get_program().display());
            return ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 });
        }
    };
    if let Some(signal) = status.signal() {
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    ExitCode::from(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8)
}

/// Lets the child take this process's place.
pub fn replace_with(mut command: Command) -> ExitCode {
    let failed = once_free(|| Err(command.exec()));
    end_like(&command, failed)
}

/// Another of Go's children can still have a new binary open for writing. Go tries again too.
fn once_free<T>(mut start: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match start() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => std::thread::yield_now(),
            started => return started,
        }
    }
}
