//! Starting a command so that it behaves as it would without Click.

#[cfg(unix)]
pub mod file_size;
#[cfg(any(windows, test))]
mod piped;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::{
    ffi::OsString,
    io::{self, IsTerminal, Write},
    process::{Command, ExitCode},
};

#[cfg(unix)]
use unix as platform;
#[cfg(windows)]
use windows as platform;

pub use platform::{child_processor_ms, interruption, start, stdin, take_agent_descriptor, write_all};

use super::helpers::Unpacked;
use crate::{
    model::{Exit, Stream, Time},
    observe::{Backend, Findings, Setup, Watch},
    runners::{Helpers, Launch},
};

/// Names the descriptor through which a line reaches the agent.
const AGENT_DESCRIPTOR: &str = "CLICK_FD";
/// Set for all that a recorded run starts, to the recording Click's process id.
const RECORDING: &str = "CLICK_RECORDING";

pub struct Job {
    pub launch: Launch,
    pub helpers: Unpacked,
    /// `None` for a run without the observer.
    pub observe: Option<(Backend, Setup)>,
    pub layout: Layout,
}

/// What the command's stdout and stderr are to look like to it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// Both lead to one place, so the order between them shows.
    pub merged: bool,
    pub terminals: [bool; 2],
}

impl Layout {
    pub fn of_this_process() -> Self {
        Self {
            merged: platform::streams_are_one(),
            terminals: [io::stdout().is_terminal(), io::stderr().is_terminal()],
        }
    }

    pub fn is_terminal(self) -> bool {
        self.terminals.contains(&true)
    }
}

/// Takes a command's output. After an error the command finds that stream closed.
pub trait Sink: Send + 'static {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()>;
}

pub struct Ended {
    pub exit: Exit,
    pub started: Time,
    pub duration_ms: u64,
    /// A signal that Click received meanwhile.
    pub interrupted_by: Option<i32>,
    /// `None` if there was no observer.
    pub findings: Option<Findings>,
    /// Both streams came through one channel.
    pub merged: bool,
    pub terminal: bool,
    pub output_error: Option<io::Error>,
    /// A process that outlived the command still holds its output.
    pub output_outlived: bool,
}

/// Whether an outer Click is recording the run that this process is part of.
pub fn is_nested() -> bool {
    std::env::var_os(RECORDING).is_some()
}

/// Whether an agent's shell started Click, but cannot show it where its output leads.
pub fn is_routed_blindly() -> bool {
    cfg!(windows) && std::env::var_os(AGENT_DESCRIPTOR).is_some_and(|number| number != "1")
}

/// Whether stdout is a file on disk.
pub fn writes_to_file() -> bool {
    #[cfg(unix)]
    let copy = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let copy = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    copy.and_then(|copy| std::fs::File::from(copy).metadata()).is_ok_and(|found| found.is_file())
}

fn command_for(argv: &[OsString]) -> Command {
    let mut command = platform::command(&argv[0]);
    command.args(&argv[1..]).env_remove(AGENT_DESCRIPTOR);
    command
}

fn recorded_command(job: &Job) -> Command {
    let mut command = command_for(&job.launch.argv);
    command.envs(job.launch.env.iter().cloned()).env(RECORDING, platform::recording_mark());
    // The code under test has no use for the key that signs its result.
    command.env_remove("CLICK_SIGNING_KEY");
    command
}

/// Puts the command under the runtime observer, if the job wants that and a probe could turn up in it.
fn watch(job: &mut Job, command: &mut Command) -> Option<Watch> {
    let (_, setup) = job.observe.take_if(|(backend, _)| *backend == Backend::Runtime)?;
    let watch = job.helpers.unpack(&[]).and_then(|folder| Watch::begin(setup, &folder, command));
    watch.inspect_err(|error| tracing::debug!(%error, "there is no observer")).ok().flatten()
}

/// Runs a command with nothing in between. On Unix it returns only if the command cannot start.
pub fn pass_through(argv: &[OsString]) -> Exit {
    platform::replace_process(command_for(argv)).unwrap_or_else(|error| could_not_start(argv, &error))
}

/// Says why, and gives the status that a shell would.
pub fn could_not_start(argv: &[OsString], error: &io::Error) -> Exit {
    let (why, status) = match error.kind() {
        io::ErrorKind::NotFound => ("command not found".to_owned(), 127),
        _ => (error.to_string(), 126),
    };
    let _ = writeln!(io::stderr(), "click: {}: {why}", argv[0].display());
    Exit::Code(status)
}

/// Ends Click as the command ended, by the same signal if by one.
pub fn end_like(exit: Exit) -> ExitCode {
    if let Exit::Signal(signal) = exit {
        platform::die_of(signal);
    }
    u8::try_from(exit.code()).map_or_else(|_| std::process::exit(exit.code()), ExitCode::from)
}
