//! Processes where there are no Unix signals or descriptors. The console itself sends Ctrl-C to
//! Click and to the command alike.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, IsTerminal, Read, Write},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex, PoisonError},
    thread::{self, JoinHandle},
    time::Instant,
};

use super::{Ended, Job, Sink, recorded_command};
use crate::{
    model::{Exit, Stream, Time},
    observe,
    reuse::Stdin,
};

/// `npm` and its like are `.cmd` files, which only a search with `PATHEXT` finds.
pub fn command(program: &OsStr) -> Command {
    Command::new(which::which(program).unwrap_or_else(|_| program.into()))
}

pub fn replace_process(mut command: Command) -> io::Result<Exit> {
    Ok(Exit::Code(command.status()?.code().unwrap_or(1)))
}

pub fn recording_mark() -> String {
    std::process::id().to_string()
}

pub fn interruption() -> Option<i32> {
    None
}

pub fn die_of(_signal: i32) {}

pub fn streams_are_one() -> bool {
    io::stdout().is_terminal() && io::stderr().is_terminal()
}

pub fn take_agent_descriptor() -> Option<(File, bool)> {
    None
}

pub fn stdin() -> Stdin {
    Stdin::Open
}

pub fn write_all(stream: Stream, bytes: &[u8]) -> io::Result<()> {
    match stream {
        Stream::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        Stream::Stderr => io::stderr().write_all(bytes),
    }
}

pub struct Running<S> {
    child: Child,
    sink: Arc<Mutex<S>>,
    readers: Vec<JoinHandle<io::Result<()>>>,
    had_stdin: bool,
    started: (Time, Instant),
}

pub fn start<S: Sink>(job: Job, sink: S) -> io::Result<Running<S>> {
    let started = (Time::now(), Instant::now());
    let mut child = recorded_command(&job).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let sink = Arc::new(Mutex::new(sink));
    let out = child.stdout.take().map(|pipe| read_into(sink.clone(), Stream::Stdout, pipe));
    let err = child.stderr.take().map(|pipe| read_into(sink.clone(), Stream::Stderr, pipe));
    Ok(Running {
        child,
        sink,
        readers: out.into_iter().chain(err).collect(),
        had_stdin: job.with_stdin,
        started,
    })
}

fn read_into(
    sink: Arc<Mutex<impl Sink>>,
    stream: Stream,
    mut pipe: impl Read + Send + 'static,
) -> JoinHandle<io::Result<()>> {
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match pipe.read(&mut buffer)? {
                0 => return Ok(()),
                read => sink.lock().unwrap_or_else(PoisonError::into_inner).write(stream, &buffer[..read])?,
            }
        }
    })
}

impl<S: Sink> Running<S> {
    pub fn observer(&self) -> Option<&observe::Session> {
        None
    }

    pub fn finish(mut self) -> io::Result<(Ended, S)> {
        let status = self.child.wait()?;
        let duration_ms = self.started.1.elapsed().as_millis() as u64;
        let errors: Vec<_> =
            self.readers.into_iter().filter_map(|reader| reader.join().ok()?.err()).collect();
        let sink =
            Arc::into_inner(self.sink).ok_or_else(|| io::Error::other("the output is still being read"))?;
        let ended = Ended {
            exit: Exit::Code(status.code().unwrap_or(1)),
            started: self.started.0,
            duration_ms,
            interrupted_by: None,
            findings: None,
            merged: false,
            terminal: false,
            had_stdin: self.had_stdin,
            output_error: errors.into_iter().next(),
            output_outlived: false,
        };
        Ok((ended, sink.into_inner().unwrap_or_else(PoisonError::into_inner)))
    }
}

pub fn peak_child_memory() -> Option<u64> {
    None
}
