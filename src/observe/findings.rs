//! What the observer reports of one group.

use std::{collections::BTreeSet, path::PathBuf};

use crate::model::{Digest, Observation, StdinUse, StoredPath};

pub struct Findings {
    /// The inputs that the group shares with the parent that it was forked from.
    pub inherited: Option<Observation>,
    pub observation: Observation,
    /// An input that was changed after the run looked at it, by the run or by someone else.
    pub changed_during_run: Option<StoredPath>,
    pub stdin: StdinUse,
    /// It read from a descriptor that Click inherited, other than stdin.
    pub read_inherited: bool,
    pub disturbance: Option<Disturbance>,
    pub footprint: Footprint,
    /// Sources that a process with a recorder imported, and that nothing touched in another way.
    pub imports: Vec<Import>,
    /// The interpreter whose recorder saw the whole run.
    pub recorded_by: Option<PathBuf>,
}

/// Something that may have gone differently because of the observer. Such a run proves nothing.
#[derive(Clone, Debug)]
pub struct Disturbance {
    /// As in `it starts sudo, which needs privileges`.
    pub what: String,
    /// The next run would meet it too.
    pub recurs: bool,
}

/// What could make two groups disturb each other.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// Without content-keyed caches and temporary files of random name.
    pub written: BTreeSet<PathBuf>,
    /// Those of `written` that were absent before and are absent again.
    pub passing: BTreeSet<PathBuf>,
    /// Files of which it changed only the times.
    pub retimed: BTreeSet<PathBuf>,
    /// Every path whose state the group looked at, and the folders that it listed in full.
    pub seen: BTreeSet<PathBuf>,
    pub listed: BTreeSet<PathBuf>,
    /// The fixed ports and named sockets that it bound, and the outside services that it used.
    pub addresses: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct Import {
    /// With symlinks resolved.
    pub path: PathBuf,
    pub stored: StoredPath,
    pub content: Digest,
    /// The first lines of the code in it that ran or was inspected.
    pub started: BTreeSet<u32>,
}
