//! Running one step of a suite, as a process of its own or as a fork of a waiting runner.

use std::io;

use bstr::BString;
use parking_lot::Mutex;

use super::{Splitter, queue::Overhead};
use crate::{
    engine::{
        job::{is_python, job_for},
        process::{self, Ended, Job, Layout, Sink},
        record::{Run, record},
        scanner::Scanner,
        subject::Group,
        view::View,
    },
    model::{CheckNotes, Stream},
    runners::{
        python::RunnerReport,
        suite::{Output, Step},
    },
    workspace::Snapshot,
};

/// A group's output is held in memory. A suite that prints more in one group is run whole.
pub const OUTPUT_LIMIT: usize = 64 << 20;

pub struct Launcher<'a> {
    splitter: &'a Splitter<'a>,
    view: &'a View<'a>,
    /// The search for test files, until it is recorded.
    search: Mutex<Option<Run>>,
    /// Started with the first step; `None` where forking is not safe.
    #[cfg(unix)]
    server: std::sync::OnceLock<Option<super::forks::Server>>,
}

pub struct Finished {
    pub ended: Ended,
    pub output: Output,
    pub overhead: Overhead,
}

impl Sink for Output {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let kept = if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr };
        kept.extend_from_slice(bytes);
        if kept.len() > OUTPUT_LIMIT {
            Err(io::Error::other("a group printed more than 64 MiB"))
        } else {
            Ok(())
        }
    }
}

impl Drop for Launcher<'_> {
    fn drop(&mut self) {
        self.record_search();
    }
}

impl<'a> Launcher<'a> {
    pub fn new(splitter: &'a Splitter<'a>, view: &'a View<'a>) -> Self {
        Self {
            splitter,
            view,
            search: Mutex::default(),
            #[cfg(unix)]
            server: <_>::default(),
        }
    }

    /// Asks the runner for the suite's units, and records that as a step of its own.
    pub fn discover(&self, notes: &mut CheckNotes) -> Result<Vec<BString>, String> {
        let Splitter { session, suite, .. } = self.splitter;
        let (step, start) = (suite.discovery(), std::time::Instant::now());
        let finished = self.run(&step, &[]).map_err(|error| error.to_string())?;
        // Under `python -I`, say, the helper does not load, and the whole suite has just run.
        if self.splitter.shares_process() && suite.read(&finished.output).is_some() {
            return Err(notes.unsplit.insert("Click's helper does not load into the runner".into()).clone());
        }
        if !finished.ended.exit.passed() {
            return Err("the runner could not list its files".into());
        }
        notes.launch_ms = Some(start.elapsed().as_millis() as u64);
        let units = self.splitter.units_in(&finished.output);
        let is_observed =
            finished.ended.findings.as_ref().is_some_and(|findings| findings.observation.gap.is_none());
        let run = self.recordable(self.splitter.group(&step, &[]), finished.ended, &finished.output);
        if is_observed {
            *self.search.lock() = Some(run);
        } else {
            self.record(run, session.workspace.snapshot().ok().as_ref());
        }
        units
    }

    /// The search's receipt can need an interpreter, so it waits until the groups are under way.
    pub fn record_search(&self) {
        self.search.lock().take().into_iter().for_each(|run| self.record(run, None));
    }

    fn record(&self, run: Run, after: Option<&Snapshot>) {
        let (Splitter { session, subject, .. }, before) = (self.splitter, &self.view.snapshot);
        if let Err(error) = record(session, subject, run, before, after.unwrap_or(before)) {
            session.warn(format_args!("not recorded: {error:#}"));
        }
    }

    pub fn recordable(&self, group: Group, ended: Ended, output: &Output) -> Run {
        let session = self.splitter.session;
        let mut scanner = Scanner::new(&session.store, session.secrets().clone());
        scanner.write(Stream::Stdout, &output.stdout);
        scanner.write(Stream::Stderr, &output.stderr);
        // A suite that goes by the last run is not split.
        Run { group, ended, scanner, report: RunnerReport { is_vouched: true, ..<_>::default() } }
    }

    pub fn run(&self, step: &Step, files: &[BString]) -> io::Result<Finished> {
        let mut step = step.clone();
        let coloured = self.splitter.session.console.layout.terminals[0];
        let has_helper = self.splitter.suite.fork_server().is_some();
        step.env.extend((coloured && has_helper).then(|| ("CLICK_PYTHON_COLOUR".into(), "1".into())));
        let mut finished = match self.fork(&step) {
            Some(forked) => forked?,
            None => {
                let (ended, output) = process::start(self.job(&step, files)?, Output::default())?.finish()?;
                Finished { ended, output, overhead: Overhead::default() }
            }
        };
        finished.ended.terminal = coloured && has_helper;
        finished.output = Output { exit: finished.ended.exit.code(), coloured, ..finished.output };
        finished.ended.output_error.take().map_or(Ok(finished), Err)
    }

    fn job(&self, step: &Step, files: &[BString]) -> io::Result<Job> {
        let Splitter { session, subject, suite, is_observed, .. } = self.splitter;
        let mut job = job_for(session, subject, &self.splitter.group(step, files), self.view, *is_observed);
        suite.prepare(&mut job.launch, &job.helpers)?;
        // Only the helper carries out such a step, and takes its variables away.
        if step.env.iter().any(|(name, _)| name == "CLICK_PYTHON_TASK") && !is_python(&job.launch) {
            return Err(io::Error::other("Click's helper cannot be unpacked"));
        }
        job.launch.env.extend(step.env.iter().cloned());
        Ok(Job { layout: Layout::default(), with_stdin: false, ..job })
    }

    #[cfg(unix)]
    fn server(&self) -> Option<&super::forks::Server> {
        let start = || {
            let step = self.splitter.suite.fork_server().filter(|_| self.splitter.is_observed)?;
            let started = self
                .job(&step, &[])
                .and_then(|job| super::forks::Server::start(job, &self.splitter.session.store));
            started.inspect_err(|error| tracing::debug!(%error, "each group gets a process of its own")).ok()
        };
        self.server.get_or_init(start).as_ref()
    }

    #[cfg(unix)]
    fn fork(&self, step: &Step) -> Option<io::Result<Finished>> {
        Some(self.server()?.run(step))
    }

    #[cfg(not(unix))]
    fn fork(&self, _step: &Step) -> Option<io::Result<Finished>> {
        None
    }

    /// Whether each group pays for starting the runner, although it could have been forked.
    pub fn lacks_server(&self) -> bool {
        #[cfg(unix)]
        let has_server = self.server().is_some();
        #[cfg(not(unix))]
        let has_server = false;
        self.splitter.suite.fork_server().is_some() && !has_server
    }
}
