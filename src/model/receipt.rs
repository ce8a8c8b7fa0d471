//! One real run of a group.

use bstr::BString;

use super::{Cause, Check, Digest, ObjectId, StoredPath, Suite, Time};

/// Stored as a [`Signed`](super::Signed) record, like each of its observations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// For a group of a split suite, the command that runs just that group.
    pub check: Check,
    /// The group's test files; empty for a whole command.
    pub files: Vec<BString>,
    /// Where the workspace was.
    pub root: StoredPath,
    pub started: Time,
    pub duration_ms: u64,
    /// An estimate of what the command takes without Click, with every test run.
    pub bare_ms: u64,
    pub agent: String,
    /// Describes the confinement; a failure is replayed only under the same one.
    pub sandbox: String,
    pub tree_before: ObjectId,
    pub tree_after: ObjectId,
    /// The commit, in hex; `None` before the first one.
    pub head: Option<String>,
    pub environment: ObjectId,
    pub executable: Executable,
    /// The hash of the committed policy.
    pub policy: Option<Digest>,
    /// Together these are the group's observation; groups that forked from one parent share the
    /// first. Empty without an observer.
    pub observations: Vec<ObjectId>,
    /// What stands in for a missing or incomplete observation.
    pub watched: Vec<Watched>,
    pub stdin: StdinUse,
    pub exit: Exit,
    pub output: OutputInfo,
    /// The tool's own summary, such as `12 passed, 1 warning`; may be empty.
    pub summary: String,
    pub exposure: Exposure,
    /// Why this run can never be reused.
    pub obstacle: Option<Cause>,
    /// The tests of a runner's process. Its `check` then names the runner and its setting, and no command.
    pub results: Option<ObjectId>,
    /// For a command whose runners told of their tests.
    pub suite: Option<Suite>,
}

impl Receipt {
    /// The part of `sandbox` that says that calls on sockets were refused before any observer saw them.
    pub const NETWORK_BLOCK: &str = "a network block";

    /// Its suite, unless all its runners were compilers and linters.
    pub fn tests(&self) -> Option<&Suite> {
        self.suite.as_ref().filter(|suite| !suite.files.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Executable {
    /// With every symlink resolved.
    pub path: StoredPath,
    pub content: Digest,
}

/// A hash of the names, sizes and times of the files at or below a path. For the workspace's
/// root it covers the ignored files only.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watched {
    pub path: StoredPath,
    pub stats: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StdinUse {
    Untouched,
    /// Copied to another descriptor, where a read would not be seen.
    Duplicated,
    Read,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    pub fn passed(self) -> bool {
        self == Exit::Code(0)
    }

    /// The status as a shell reports it.
    pub fn code(self) -> i32 {
        match self {
            Exit::Code(code) => code,
            Exit::Signal(signal) => signal.saturating_add(128),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputInfo {
    /// May be missing from a store: a bundle can leave outputs out.
    pub id: ObjectId,
    pub bytes: u64,
    /// Both streams shared one channel, and are recorded as stdout.
    pub merged: bool,
    /// The command wrote to a terminal.
    pub terminal: bool,
}

/// Where the value of a secret-looking variable appeared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    None,
    /// The output leaves the machine only as a masked copy.
    Output,
    /// In the command line, an observation or the results: the receipt must not leave the machine.
    Receipt,
}
