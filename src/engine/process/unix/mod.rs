//! Processes on Unix.

mod channels;
mod descriptors;
mod signals;

use std::{
    ffi::OsStr,
    io,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Child, Command, ExitStatus},
    time::Instant,
};

pub use descriptors::{stdin, streams_are_one, take_agent_descriptor, write_all};
pub use signals::{die_of, interruption, recording_mark};

use self::channels::Pump;
use super::{Ended, Job, Sink, recorded_command, watch};
use crate::{
    model::{Exit, Time},
    observe::{self, Observer, Question, Watch},
};

pub fn command(program: &OsStr) -> Command {
    Command::new(program)
}

pub fn replace_process(mut command: Command) -> io::Result<Exit> {
    Err(command.exec())
}

enum Process {
    Observed(observe::ObservedRun),
    Watched(Child, Watch),
    Plain(Child),
}

pub struct Running<S> {
    process: Process,
    pump: Pump<S>,
    forwarding: signals::Forwarding,
    job: Job,
    merged: bool,
    started: (Time, Instant),
}

pub fn start<S: Sink>(mut job: Job, sink: S) -> io::Result<Running<S>> {
    let pump = Pump::new(sink);
    // Two pipes keep the streams apart, and the observer keeps their order. Without it, or on a
    // terminal, only a single channel does the latter.
    let keeps_order = job.layout.merged && !job.layout.is_terminal();
    let mut command = recorded_command(&job);
    let watch = watch(&mut job, &mut command);
    let observer = job.observe.take().and_then(|(_, setup)| {
        let observer = Observer::new(setup, keeps_order.then(|| pump.drainer()));
        observer.inspect_err(|why| tracing::debug!(why, "there is no observer")).ok()
    });
    let merged = job.layout.merged && !(keeps_order && observer.is_some());
    let pump = pump.connect(&mut command, job.layout, merged)?;

    let started = (Time::now(), Instant::now());
    let (process, forwarding) = signals::forward_to(|| {
        Ok(match observer {
            Some(observer) => observer.spawn(command).map(|run| (run.pid(), Process::Observed(run)))?,
            None => spawn_by_fork(command).map(|child| match watch {
                Some(watch) => (child.id(), Process::Watched(child, watch)),
                None => (child.id(), Process::Plain(child)),
            })?,
        })
    })?;
    Ok(Running { process, pump, forwarding, job, merged, started })
}

/// Without a closure to run, Rust takes glibc's `posix_spawn`, whose child ignores the signals 32 and 33.
fn spawn_by_fork(mut command: Command) -> io::Result<Child> {
    // SAFETY: the closure does nothing.
    unsafe { command.pre_exec(|| Ok(())) };
    command.spawn()
}

impl<S: Sink> Running<S> {
    /// Waits for the command to end, and meanwhile has its helpers' questions answered.
    pub fn finish(mut self, answer: impl FnMut(&Question)) -> io::Result<(Ended, S)> {
        let status = match &mut self.process {
            Process::Observed(run) => run.wait(answer),
            Process::Watched(child, watch) => watch.answer_during(|| child.wait(), answer),
            Process::Plain(child) => child.wait(),
        }?;
        let duration_ms = self.started.1.elapsed().as_millis() as u64;
        let interrupted_by = self.forwarding.finish();
        let has_waited = matches!(self.process, Process::Observed(_));
        let findings = match self.process {
            Process::Observed(run) => Some(run.finish()),
            Process::Watched(_, watch) => watch.finish(),
            Process::Plain(_) => None,
        };
        let pumped = self.pump.finish(!has_waited)?;
        let ended = Ended {
            exit: exit_of(status),
            started: self.started.0,
            duration_ms,
            interrupted_by,
            merged: self.merged,
            terminal: self.job.layout.is_terminal(),
            output_error: pumped.error,
            // Where the observer saw every process end, the holder is none of the run's.
            output_outlived: pumped.outlived
                && findings.as_ref().is_none_or(|findings| findings.observation.gap.is_some()),
            findings,
        };
        Ok((ended, pumped.sink))
    }
}

fn exit_of(status: ExitStatus) -> Exit {
    status.signal().map_or_else(|| Exit::Code(status.code().unwrap_or(1)), Exit::Signal)
}

fn usage_of_children() -> Option<libc::rusage> {
    // SAFETY: a zeroed `rusage` is valid, and the call only fills it in.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage) == 0).then_some(usage)
    }
}

/// What all ended descendants have used together.
pub fn child_processor_ms() -> u64 {
    let ms = |time: libc::timeval| time.tv_sec as u64 * 1000 + time.tv_usec as u64 / 1000;
    usage_of_children().map_or(0, |usage| ms(usage.ru_utime) + ms(usage.ru_stime))
}
