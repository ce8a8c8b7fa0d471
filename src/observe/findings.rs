//! What the observer reports of a run.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use rustc_hash::FxHashMap;

use crate::model::{Dependency, Observation, StdinUse, StoredPath};

pub struct Findings {
    pub observation: Observation,
    /// Says which process was still running after the command had ended.
    pub outlived: Option<String>,
    /// An input that was changed after the run looked at it, by the run or by someone else.
    pub changed_during_run: Option<StoredPath>,
    /// `None` if the observer cannot tell.
    pub stdin: Option<StdinUse>,
    /// It read from a descriptor that Click inherited, other than stdin.
    pub read_inherited: bool,
    pub disturbance: Option<Disturbance>,
    /// How long it held up the run's threads, all together.
    pub delay: Duration,
}

/// Something that may have gone differently because of the observer. Such a run proves nothing.
#[derive(Clone, Debug)]
pub struct Disturbance {
    /// As in `it starts sudo, which needs privileges`.
    pub what: String,
    /// The next run would meet it too.
    pub recurs: bool,
    /// It came of leaving tests out, and a run of them all is not disturbed.
    pub wants_every_test: bool,
}

/// A runner's inputs, by the segment that needs them.
#[derive(Default)]
pub struct Shares {
    /// Those that depend on anything. Segment 0 has what counts for every test.
    pub segments: FxHashMap<u32, Share>,
    /// What it means to depend on each file that the runner touched, by its path with symlinks resolved.
    /// It means nothing for one that the run made and removed again.
    pub files: FxHashMap<PathBuf, Option<Dependency>>,
}

impl Shares {
    pub fn of(&mut self, segment: u32) -> &mut Share {
        self.segments.entry(segment).or_default()
    }
}

#[derive(Default, PartialEq)]
pub struct Share {
    pub dependencies: Vec<Dependency>,
    /// The segments that left a file which it came to, or a process that was still running.
    pub needs: BTreeSet<u32>,
    pub writes_caches: bool,
    pub starts_programs: bool,
    /// It left a file that is no longer as it left it.
    pub leaves_files: bool,
    /// It left any file changed, outside caches.
    pub writes_files: bool,
}
