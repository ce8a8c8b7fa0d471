//! What Click knows about the tool behind a command.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use crate::{observe::Rules, workspace::Snapshot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Runs the project's code. A command that Click does not know counts as this.
    Test,
    /// Lints, type-checks or builds.
    Analysis,
}

/// A command as it will really be started.
#[derive(Clone, Debug)]
pub struct Launch {
    pub argv: Vec<OsString>,
    /// Set on top of Click's own environment. They are no part of a receipt's snapshot.
    pub env: Vec<(OsString, OsString)>,
    /// Reads what its helper has written to [`Orders::report`].
    pub read_report: fn(&[u8]) -> RunnerReport,
}

impl Launch {
    pub fn new(argv: Vec<OsString>) -> Self {
        Self { argv, env: Vec::new(), read_report: |_| RunnerReport::default() }
    }
}

/// What a helper has told of a whole run.
#[derive(Default)]
pub struct RunnerReport {
    /// The interpreters and their package folders.
    pub places: Vec<PathBuf>,
    /// Whether the run went by the last one's results is known, and `always_runs` says so.
    pub knows_history_use: bool,
    /// Why no receipt may answer for the run.
    pub always_runs: Option<String>,
}

/// Puts embedded helper files on disk, where the observer does not count them as inputs.
pub trait Helpers {
    /// Returns a folder outside the workspace that holds these `(relative path, content)` files.
    fn unpack(&self, files: &[(&str, &str)]) -> io::Result<PathBuf>;

    fn orders(&self) -> &Orders;
}

/// Where a command is about to run.
pub struct Project<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
    pub snapshot: &'a Snapshot,
}

/// What a helper is to do besides excusing its runner's own searches.
#[derive(Default)]
pub struct Orders {
    /// An engine answers its questions about single tests.
    pub follows_tests: bool,
    pub follows_functions: bool,
    /// The policy wants a real run, for which a runner's own cache must not stand in either.
    pub always_runs: bool,
    /// Where to write what it knows of the whole run.
    pub report: Option<PathBuf>,
    /// A folder whose files it finds again in its next run.
    pub kept: Option<PathBuf>,
}

/// How a runner's interpreter is made to describe sources.
pub struct SourceReader {
    /// What it runs, on which the descriptions depend.
    pub script: &'static str,
    pub describe: Describe,
    /// The name of the files by which the runner finds and compiles modules. Where the runner itself reads
    /// one, only its outline may count.
    pub manifest: Option<&'static str>,
}

impl SourceReader {
    /// For a runner whose helper names no sources.
    pub const NONE: Self = Self { script: "", describe: |_, _| Ok(Vec::new()), manifest: None };
}

/// Gives one line for each source, which `lang::definitions` reads.
type Describe = fn(interpreter: &Path, sources: &[&[u8]]) -> io::Result<Vec<String>>;

pub trait Adapter: Send + Sync {
    /// The tool's usual name, such as `pytest` or `cargo test`.
    fn name(&self) -> &str;

    fn purpose(&self) -> Purpose;

    fn rules(&self) -> Rules;

    /// Why no receipt may answer this command, such as a flag that makes a cache an input.
    fn always_runs(&self) -> Option<String>;

    /// Adjusts a run that is to be recorded, for instance so that no build server works unseen. What
    /// the user sees must stay the same.
    fn prepare(&self, launch: &mut Launch);

    /// Has the runner load Click's helper, if it has one for a whole run. The error says why it cannot.
    fn load_helper(&self, launch: &mut Launch, helpers: &dyn Helpers, project: &Project) -> io::Result<()>;

    /// Whether the command is one runner, whose helper asks about single tests.
    fn has_single_tests(&self) -> bool;

    /// The tool's own summary (counts, warnings), from the end of its output without colours.
    fn summary(&self, tail: &str) -> Option<String>;

    /// The folders outside the workspace from which `program` loads packages. Without an
    /// observer, a receipt holds only while their files keep their sizes and times.
    fn package_folders(&self, program: &Path) -> Vec<PathBuf>;
}
