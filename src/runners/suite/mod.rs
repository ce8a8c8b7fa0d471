//! Test suites that can run in groups and be answered for as a whole.

pub mod flags;
pub mod output;

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    time::Duration,
};

pub use output::Output;

use super::{Helpers, Launch};

/// A command that does a part of a suite's work.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// With `label`, this names the step's receipts. It is best what a user would type for the same.
    pub argv: Vec<OsString>,
    /// Words that tell it from the plain `argv`, where its `env` or `extra_args` change what it does.
    pub label: Vec<OsString>,
    /// Appended when it is started, and no part of its name: a number of workers, say.
    pub extra_args: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
}

/// What one group's output says.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// A test failed. A group may also exit with an error for having no tests.
    pub failed: bool,
}

/// The whole suite's answer.
pub struct Merged {
    pub output: Output,
    /// The counts, as in `2 failed, 40 passed`.
    pub summary: String,
}

/// A suite's unit is a test file, or for Go a package's folder. Their paths here are absolute.
pub trait Suite: Send + Sync {
    /// What starting one more group takes.
    fn startup_ms(&self) -> u64;

    /// Whether the workspace could hold two units, going by this file's name. A suite with fewer
    /// than two such files is run whole without the cost of discovery.
    fn could_be_test(&self, path: &[u8]) -> bool;

    /// Asks the runner what the suite is.
    fn discovery(&self) -> Step;

    /// The units in discovery's output, in the runner's order. The error says why the suite must
    /// run whole.
    fn units(&self, discovered: &Output) -> Result<Vec<PathBuf>, String>;

    /// Runs exactly these units, on about this many cores.
    fn group(&self, units: &[PathBuf], cores: usize) -> Step;

    /// Other ways in which users type a run of this unit alone, whose receipts count too.
    fn spellings(&self, _unit: &Path) -> Vec<Vec<OsString>> {
        Vec::new()
    }

    /// Adjusts discovery and every group, after the adapter has.
    fn prepare(&self, _launch: &mut Launch, _helpers: &dyn Helpers) -> io::Result<()> {
        Ok(())
    }

    /// `None` unless the output is that of a run which went to its end in the usual way, and that
    /// the whole command would have gone on after. The whole command is then run.
    fn read(&self, group: &Output) -> Option<Report>;

    /// One answer in the runner's own shape, from outputs that `read` accepts, in the suite's order.
    fn merge(&self, groups: &[&Output], elapsed: Duration) -> Merged;

    /// Whether the runner's summary is on stderr.
    fn reports_on_stderr(&self) -> bool {
        false
    }

    /// Whether this is a whole JS or TS suite, which may be narrowed by its imports.
    fn may_narrow(&self) -> bool {
        false
    }
}
