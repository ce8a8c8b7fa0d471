//! Processes on Windows. The console itself sends Ctrl-C to Click and to the command alike.

mod job_object;

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, IsTerminal, Write},
    os::windows::io::{AsHandle, AsRawHandle},
    process::Command,
    ptr::null_mut,
    sync::{
        Once,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Instant,
};

pub use job_object::child_processor_ms;
use windows_sys::{
    Win32::{
        Foundation::{CompareObjectHandles, TRUE},
        Storage::FileSystem::{FILE_TYPE_CHAR, FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileType},
        System::{Console::SetConsoleCtrlHandler, Pipes::PeekNamedPipe},
    },
    core::BOOL,
};

use super::{AGENT_DESCRIPTOR, Ended, Job, Sink, piped::Piped, recorded_command, watch};
use crate::{
    model::{Exit, Stream, Time},
    observe::{Question, Watch},
    reuse::Stdin,
};

/// The number that the C runtime gives to Ctrl-C.
const SIGINT: i32 = 2;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// `npm` and its like are `.cmd` files, which only a search with `PATHEXT` finds.
pub fn command(program: &OsStr) -> Command {
    Command::new(which::which(program).unwrap_or_else(|_| program.into()))
}

pub fn replace_process(mut command: Command) -> io::Result<Exit> {
    take_charge();
    let status = command.status()?;
    release_leftovers();
    Ok(Exit::Code(status.code().unwrap_or(1)))
}

/// A daemon outlives a command that ends by itself, as it does without Click.
fn release_leftovers() {
    job_object::end_with_click(interruption().is_some());
}

/// Lets the command decide what Ctrl-C means and have its last word, but not outlive Click.
fn take_charge() {
    extern "system" fn note(_event: u32) -> BOOL {
        IS_INTERRUPTED.store(true, SeqCst);
        TRUE
    }
    static HANDLER: Once = Once::new();
    // SAFETY: the handler has the required signature, and may run on any thread.
    HANDLER.call_once(|| _ = unsafe { SetConsoleCtrlHandler(Some(note), TRUE) });
    job_object::end_with_click(true);
}

pub fn recording_mark() -> String {
    std::process::id().to_string()
}

pub fn interruption() -> Option<i32> {
    IS_INTERRUPTED.load(SeqCst).then_some(SIGINT)
}

pub fn die_of(_signal: i32) {}

pub fn streams_are_one() -> bool {
    let (out, err) = (io::stdout(), io::stderr());
    // SAFETY: the call only compares the handles, and answers no if either is not valid.
    let are_same = unsafe { CompareObjectHandles(out.as_raw_handle(), err.as_raw_handle()) } != 0;
    are_same || (out.is_terminal() && err.is_terminal())
}

/// A shell hands a Windows program only the three standard streams, so the agent's can only be stdout.
pub fn take_agent_descriptor() -> Option<(File, bool)> {
    std::env::var_os(AGENT_DESCRIPTOR).filter(|number| number == "1")?;
    Some((io::stdout().as_handle().try_clone_to_owned().ok()?.into(), true))
}

/// What stdin holds, found without taking anything from it.
pub fn stdin() -> Stdin {
    let stdin = io::stdin();
    if stdin.as_raw_handle().is_null() {
        return Stdin::Empty;
    }
    let length = || File::from(stdin.as_handle().try_clone_to_owned()?).metadata().map(|file| file.len());
    // SAFETY: the call only looks at the handle.
    match unsafe { GetFileType(stdin.as_raw_handle()) } {
        _ if stdin.is_terminal() => Stdin::Open,
        // Apart from the console, that is `NUL`.
        FILE_TYPE_CHAR => Stdin::Empty,
        FILE_TYPE_DISK if length().is_ok_and(|length| length == 0) => Stdin::Empty,
        FILE_TYPE_PIPE => match bytes_in_pipe(&stdin) {
            Ok(0) => Stdin::Open,
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Stdin::Empty,
            _ => Stdin::Waiting,
        },
        _ => Stdin::Waiting,
    }
}

fn bytes_in_pipe(pipe: &impl AsRawHandle) -> io::Result<u32> {
    let mut bytes = 0;
    // SAFETY: with no buffer the call writes only the one count, which outlives it.
    match unsafe {
        PeekNamedPipe(pipe.as_raw_handle(), null_mut(), 0, null_mut(), &raw mut bytes, null_mut())
    } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(bytes),
    }
}

pub fn write_all(stream: Stream, bytes: &[u8]) -> io::Result<()> {
    match stream {
        Stream::Stdout => write_to(io::stdout().lock(), bytes),
        Stream::Stderr => write_to(io::stderr().lock(), bytes),
    }
}

fn write_to(mut out: impl Write + IsTerminal, bytes: &[u8]) -> io::Result<()> {
    // The standard library refuses a console all but UTF-8, and many programs write to a pipe in
    // the system's code page.
    match out.is_terminal() {
        true => out.write_all(String::from_utf8_lossy(bytes).as_bytes())?,
        false => out.write_all(bytes)?,
    }
    out.flush()
}

pub struct Running<S> {
    piped: Piped,
    watch: Option<Watch>,
    sink: S,
    job: Job,
    started: (Time, Instant),
}

pub fn start<S: Sink>(mut job: Job, sink: S) -> io::Result<Running<S>> {
    take_charge();
    let started = (Time::now(), Instant::now());
    let mut command = recorded_command(&job);
    let watch = watch(&mut job, &mut command);
    let piped = Piped::start(command, job.layout.merged)?;
    Ok(Running { piped, watch, sink, job, started })
}

impl<S: Sink> Running<S> {
    /// Hands on the command's output until it has ended.
    pub fn finish(mut self, answer: impl FnMut(&Question)) -> io::Result<(Ended, S)> {
        let drain = || self.piped.drain(&mut self.sink);
        let drained = match &self.watch {
            Some(watch) => watch.answer_during(drain, answer),
            None => drain(),
        }?;
        release_leftovers();
        let ended = Ended {
            exit: Exit::Code(drained.status.code().unwrap_or(1)),
            started: self.started.0,
            duration_ms: drained.ended.duration_since(self.started.1).as_millis() as u64,
            interrupted_by: interruption(),
            findings: self.watch.and_then(Watch::finish),
            merged: self.job.layout.merged,
            terminal: self.job.layout.is_terminal(),
            output_error: drained.error,
            output_outlived: drained.outlived,
        };
        Ok((ended, self.sink))
    }
}
