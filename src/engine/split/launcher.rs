//! Running one step of a suite.

use std::io;

use bstr::BString;
use parking_lot::Mutex;

use super::Splitter;
use crate::{
    engine::{
        job::job_for,
        process::{self, Ended, Job, Layout, Sink},
        record::{FinishedRun, record},
        scanner::Scanner,
        subject::Group,
        view::View,
    },
    model::{CheckNotes, Stream},
    runners::{
        RunnerReport,
        suite::{Output, Step},
    },
    workspace::Snapshot,
};

/// A group's output is held in memory. A suite that prints more in one group is run whole.
const OUTPUT_LIMIT: usize = 64 << 20;

pub struct Launcher<'a> {
    splitter: &'a Splitter<'a>,
    view: &'a View<'a>,
    /// The search for test files, until it is recorded.
    search: Mutex<Option<FinishedRun>>,
}

pub struct Finished {
    pub ended: Ended,
    pub output: Output,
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
        Self { splitter, view, search: Mutex::default() }
    }

    /// Asks the runner for the suite's units, and records that as a step of its own.
    pub fn discover(&self, notes: &mut CheckNotes) -> Result<Vec<BString>, String> {
        let Splitter { session, suite, .. } = self.splitter;
        let (step, start) = (suite.discovery(), std::time::Instant::now());
        let finished = self.run(&step, &[]).map_err(|error| error.to_string())?;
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

    fn record(&self, run: FinishedRun, after: Option<&Snapshot>) {
        let (Splitter { session, subject, .. }, before) = (self.splitter, &self.view.snapshot);
        if let Err(error) = record(session, subject, run, before, after.unwrap_or(before)) {
            session.warn(format_args!("not recorded: {error:#}"));
        }
    }

    pub fn recordable(&self, group: Group, ended: Ended, output: &Output) -> FinishedRun {
        let session = self.splitter.session;
        let mut scanner = Scanner::new(&session.store, session.secrets().clone());
        scanner.write(Stream::Stdout, &output.stdout);
        scanner.write(Stream::Stderr, &output.stderr);
        // A suite that goes by the last run is not split.
        FinishedRun {
            bare_ms: ended.duration_ms,
            group,
            ended,
            scanner,
            report: RunnerReport { knows_history_use: true, ..<_>::default() },
            told: <_>::default(),
        }
    }

    pub fn run(&self, step: &Step, files: &[BString]) -> io::Result<Finished> {
        let (ended, output) = process::start(self.job(step, files)?, Output::default())?.finish(|_| {})?;
        let mut finished = Finished { output: Output { exit: ended.exit.code(), ..output }, ended };
        finished.ended.output_error.take().map_or(Ok(finished), Err)
    }

    fn job(&self, step: &Step, files: &[BString]) -> io::Result<Job> {
        let Splitter { session, subject, suite, is_observed, .. } = self.splitter;
        let mut job = job_for(
            session,
            subject,
            &self.splitter.group(step, files),
            self.view,
            *is_observed,
            <_>::default(),
        );
        suite.prepare(&mut job.launch, &job.helpers)?;
        job.launch.env.extend(step.env.iter().cloned());
        Ok(Job { layout: Layout::default(), with_stdin: false, ..job })
    }
}
