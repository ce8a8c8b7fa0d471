//! What a runner's helper asks, and what it is told. `docs/architecture.md` has the order.
//!
//! A position is an index in [`Choose::tests`]. Paths are absolute.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Context;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::model::Outcome;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Message {
    Recall(Recall),
    Describe {
        texts: Vec<String>,
    },
    Choose(Choose),
    Reach(Reach),
    /// The tests that follow may have to be run again.
    Attempt {},
    Undo {
        segments: Vec<u32>,
    },
    /// Of the segments from this number on, which copies of the runner went through beside it.
    Cross {
        first: u32,
    },
    Seen {
        segment: u32,
        files: Vec<PathBuf>,
    },
    Record(Record),
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    /// The names of the facts that earlier results depend on.
    Recalled {
        facts: Vec<String>,
        /// This request's share as its number and the count of all, for a runner with an open list.
        shard: Option<(usize, usize)>,
    },
    /// For each text, the line that the runner's `SourceReader` gives.
    Described {
        descriptions: Vec<String>,
    },
    Chosen {
        /// Each with its microseconds.
        held: Vec<(u32, Verdict, u64, Report)>,
        /// Another shard's, or passed over by narrowing.
        skip: Vec<u32>,
        /// These are to run after all others, and only if those pass.
        last: Vec<usize>,
        /// By position: what the test took, in microseconds, and whether it passed and shared no state.
        /// It is empty where the runner is not to be copied.
        expected: Vec<(u64, bool)>,
        /// How many processes may run tests at once.
        jobs: usize,
        /// Of tests that must run, the last outcome if that was no pass and can be believed again.
        before: Vec<(u32, Verdict, Report)>,
        /// The tests whose inputs have changed, or that are new. Any other runs only for company.
        changed: Vec<usize>,
    },
    /// The held tests that must run after all.
    Reached {
        tests: Vec<u32>,
    },
    /// Those that acted, or came to a file that any test has written.
    Crossed {
        segments: Vec<u32>,
    },
    Undone {
        undone: bool,
    },
    /// For each file, whether the segment has looked at it.
    Seen {
        seen: Vec<bool>,
    },
    Recorded {},
    /// The helper is to hold nothing and record nothing.
    Refused {
        error: String,
    },
}

/// One line of text that only the helper reads. A plain pass needs none.
pub type Report = Option<String>;

/// By name, the text of each member of a source's scope.
pub type Members = BTreeMap<String, String>;

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Skipped,
    Failed,
}

impl From<Verdict> for Outcome {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self::Passed,
            Verdict::Skipped => Self::Skipped,
            Verdict::Failed => Self::Failed,
        }
    }
}

impl From<Outcome> for Verdict {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::Passed,
            Outcome::Skipped => Self::Skipped,
            Outcome::Failed => Self::Failed,
        }
    }
}

/// With the working folder, the key of all results.
#[derive(Deserialize)]
pub struct Recall {
    pub runner: String,
    pub interpreter: PathBuf,
    pub packages: Vec<String>,
    /// The options that can change what a test means.
    pub setting: Vec<String>,
    /// If it knows its tests' ids by now, only their facts are recalled.
    pub tests: Option<FxHashSet<String>>,
    /// The time between its tests goes to its workers, and not to its helper.
    #[serde(default)]
    pub has_workers: bool,
}

#[derive(Deserialize)]
pub struct Choose {
    pub files: Vec<PathBuf>,
    /// Each id with an index in `files`, in the runner's order.
    pub tests: Vec<(String, u32)>,
    /// One that is missing or `None` does not hold.
    pub facts: FxHashMap<String, Option<String>>,
    #[serde(default)]
    pub scopes: FxHashMap<PathBuf, Members>,
    /// The scopes of sources that can be compiled in several ways. The member with no name says in which.
    #[serde(default)]
    pub variants: Vec<(PathBuf, Members)>,
    /// As the process started.
    pub environment: BTreeMap<String, String>,
    /// Why every test must run.
    pub all: Option<String>,
    #[serde(default)]
    pub always: Vec<(u32, String)>,
    /// Makes the list *open*, and names what is on it, such as `package`. The runner builds its tests as it
    /// goes, runs each in a process of its own, and has a cache of its own. So the list is of the builds
    /// that ran before, and [`Record::found`] adds the new ones.
    pub open: Option<String>,
    /// The tests are files that the runner keeps apart, and runs in no set order.
    #[serde(default)]
    pub is_unordered: bool,
    /// They are the whole suite, and any may be put off.
    #[serde(default)]
    pub may_narrow: bool,
}

#[derive(Deserialize)]
pub struct Reach {
    /// Each position with its segments.
    pub ran: Vec<(u32, Vec<u32>)>,
    pub sources: Vec<PathBuf>,
    pub concerns: Vec<Concern>,
    /// Although the list is unordered, those in front of the tests that ran have had their turn.
    #[serde(default)]
    pub keeps_order: bool,
}

/// Names the held tests on one side of a position that depend on any of these.
#[derive(Deserialize)]
pub struct Concern {
    pub position: u32,
    pub later: bool,
    pub why: String,
    #[serde(default)]
    pub everything: bool,
    /// These very tests, by position.
    #[serde(default)]
    pub tests: Vec<u32>,
    #[serde(default)]
    pub sources: Vec<u32>,
    /// Each source with a line.
    #[serde(default)]
    pub code: Vec<(u32, u32)>,
    #[serde(default)]
    pub facts: Vec<String>,
    #[serde(default)]
    pub mentions: Vec<String>,
    /// A test that depends on this fact was recorded under the same concern.
    pub unless: Option<String>,
}

#[derive(Deserialize)]
pub struct Record {
    pub functions: FunctionLevel,
    pub sources: Vec<PathBuf>,
    /// More files that the helper follows by itself, although no unit names them as sources.
    #[serde(default)]
    pub compiled: Vec<PathBuf>,
    /// Each source with a first line. Line 0 says that it was compiled, and not loaded as bytecode.
    pub code: Vec<(u32, u32)>,
    pub facts: Vec<(String, String)>,
    pub files: Vec<PathBuf>,
    #[serde(default)]
    pub scopes: Vec<(u32, Members)>,
    /// `*` reaches every name, `*3` every name of source 3, and `name@3` that name there.
    #[serde(default)]
    pub mentions: Vec<String>,
    /// The first counts for every test.
    pub units: Vec<Unit>,
    pub tests: Vec<Ran>,
    /// The held tests that the runner was really given.
    pub handed: Vec<u32>,
    /// The microseconds that copies of the runner have spared it.
    #[serde(default)]
    pub overlap: u64,
    /// By position, how many of the runner's own tests it stands for, if not one.
    #[serde(default)]
    pub sizes: Vec<(u32, u32)>,
    /// Nothing that runs as the runner starts, but for its configuration, is the project's own.
    #[serde(default)]
    pub has_plain_start: bool,
    /// See [`Followed::has_own_loader`](crate::observe::Followed::has_own_loader).
    #[serde(default)]
    pub has_own_loader: bool,
    /// The reports lack what a test's own programs print or measure, so one that starts any is not reused.
    #[serde(default)]
    pub lacks_children: bool,
    /// What an open list lacked. These take the positions after it.
    #[serde(default)]
    pub found: Vec<Found>,
}

#[derive(Deserialize)]
pub struct Found {
    pub id: String,
    pub file: PathBuf,
    /// It was left to another shard.
    pub is_skipped: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum FunctionLevel {
    On(bool),
    /// Why whole files count.
    Off(String),
}

/// Each list but `segments` and `variables` holds indexes in the table of its name.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Unit {
    pub segments: Box<[u32]>,
    pub sources: Box<[u32]>,
    pub code: Box<[u32]>,
    pub facts: Box<[u32]>,
    pub files: Box<[u32]>,
    pub scopes: Box<[u32]>,
    pub mentions: Box<[u32]>,
    /// `*` stands for all.
    pub variables: Box<[String]>,
    pub needs: Box<[u32]>,
}

/// Sent as a list, in this order.
#[derive(Deserialize)]
pub struct Ran {
    pub position: u32,
    pub outcome: Verdict,
    pub microseconds: u64,
    pub unit: u32,
    pub report: Report,
    pub leaves_state: bool,
    pub shares_state: bool,
    pub after: Vec<u32>,
    /// Why its result may never be reused.
    pub never: Option<String>,
}

pub fn entry<T>(table: &[T], index: u32) -> anyhow::Result<&T> {
    table.get(index as usize).context("the helper named an entry that it did not send")
}
