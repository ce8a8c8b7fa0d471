//! Which part of a runner's process made each access. Its helper cuts the process into numbered
//! segments: one for each test, wide fixture and module's import.

use std::collections::BTreeSet;

use bstr::BString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::found::{Found, Revealed};

/// The segment of what a runner does anew in every run, and whose effect its helper tells by itself.
pub const REDONE: u32 = u32::MAX;
/// That in which it finds and compiles modules for all tests at once. Its helper follows the sources.
pub const LOADING: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SegmentId {
    /// The id of the runner's first process.
    pub runner: u32,
    /// 0 is its start-up, which counts for every test.
    pub number: u32,
}

#[derive(Default)]
pub struct Segment {
    pub paths: FxHashMap<Vec<u8>, Use>,
    /// The folders that it listed with no excuse.
    pub listed: FxHashSet<Vec<u8>>,
    /// The names that imports looked for, by folder. Only segment 0 has these.
    pub sought: FxHashMap<Vec<u8>, BTreeSet<BString>>,
    /// What it contacted, or found a connection open to.
    pub addresses: BTreeSet<String>,
    pub uses_sockets: bool,
    pub listens: bool,
    /// A worker has run it apart from the other tests, in no set order.
    pub is_apart: bool,
    pub starts_programs: bool,
    pub gap: Option<String>,
    /// The run's own folders that it came to after another segment may have written there unseen.
    pub doubted_folders: BTreeSet<Vec<u8>>,
    /// The segments that started a process which was still running in this one.
    pub inherits: BTreeSet<u32>,
}

pub struct Use {
    /// The most that it saw other than through an import.
    pub revealed: Revealed,
    pub by_import: bool,
    /// The runner itself made the call, and can keep what it learnt.
    pub by_runner: bool,
    pub write: Option<Box<Rewrite>>,
}

/// What was at a path before a segment first wrote there, and when the segment last ended.
pub struct Rewrite {
    pub before: Found,
    pub after: Found,
}

impl Use {
    pub fn left_changed(&self) -> bool {
        self.write.as_ref().is_some_and(|write| match (&write.before, &write.after) {
            (Found::Directory(was), Found::Directory(is)) => was.mode != is.mode,
            (before, after) => before != after,
        })
    }
}

#[derive(Default)]
pub struct Segments {
    pub all: FxHashMap<SegmentId, Segment>,
    /// Those that the call under way counts for.
    pub current: Vec<SegmentId>,
    pub is_runners_call: bool,
    /// Each runner with a place where it keeps files of its own.
    pub scratch: Vec<(u32, Vec<u8>)>,
    /// Something other than a test that runs apart has listened on a socket.
    pub has_common_server: bool,
    /// How many gaps the runners have had so far.
    pub gaps: u32,
    runners: FxHashSet<u32>,
    /// What has been written since a segment last ended.
    unsettled: FxHashSet<(SegmentId, Vec<u8>)>,
}

impl Segments {
    /// The only program that a runner has started by the time it announces itself is its own.
    pub fn begin(&mut self, runner: u32) {
        self.runners.insert(runner);
        self.all.entry(SegmentId { runner, number: 0 }).or_default().starts_programs = false;
    }

    pub fn is_runner(&self, process: u32) -> bool {
        self.runners.contains(&process)
    }

    pub fn note_gap(&mut self, why: &str) {
        self.gaps += u32::from(self.current.iter().any(|id| self.is_runner(id.runner)));
        self.note(|segment| _ = segment.gap.get_or_insert_with(|| why.into()));
    }

    /// Notes a gap for all tests of every runner.
    pub fn spoil(&mut self, why: &str) {
        for &runner in &self.runners {
            self.all
                .entry(SegmentId { runner, number: 0 })
                .or_default()
                .gap
                .get_or_insert_with(|| why.into());
        }
    }

    pub fn note(&mut self, mut note: impl FnMut(&mut Segment)) {
        self.current.iter().for_each(|id| note(self.all.entry(*id).or_default()));
    }

    fn note_use(&mut self, path: &[u8], mut note: impl FnMut(&mut Use)) {
        let by_runner = self.is_runners_call;
        self.note(|segment| {
            let unused =
                || Use { revealed: Revealed::Nothing, by_import: false, by_runner: false, write: None };
            let used = segment.paths.entry(path.to_vec()).or_insert_with(unused);
            used.by_runner |= by_runner;
            note(used);
        });
    }

    pub fn see(&mut self, path: &[u8], revealed: Revealed, by_import: bool) {
        self.note_use(path, |used| match by_import {
            true => used.by_import = true,
            false => used.revealed = used.revealed.max(revealed),
        });
    }

    pub fn change(&mut self, path: &[u8], found: &Found) {
        self.note_use(path, |used| {
            used.write.get_or_insert_with(|| {
                let before = found.renewed(path);
                Box::new(Rewrite { after: before.clone(), before })
            });
        });
        self.unsettled.extend(self.current.iter().map(|id| (*id, path.to_vec())));
    }

    pub fn seek(&mut self, folder: &[u8], names: &[BString]) {
        for id in &self.current {
            let start = self.all.entry(SegmentId { number: 0, ..*id }).or_default();
            start.sought.entry(folder.to_vec()).or_default().extend(names.iter().cloned());
        }
    }

    /// Notes how the runner's segments leave what they have written. Call it as one of them ends.
    pub fn settle(&mut self, runner: u32) {
        self.settle_where(|id| id.runner == runner);
    }

    pub fn settle_where(&mut self, has_ended: impl Fn(SegmentId) -> bool) {
        for (id, path) in self.unsettled.extract_if(|(id, _)| has_ended(*id)) {
            let used = self.all.get_mut(&id).and_then(|segment| segment.paths.get_mut(&path));
            if let Some(write) = used.and_then(|used| used.write.as_mut()) {
                write.after = Found::at(&path);
            }
        }
    }

    pub fn listen(&mut self) {
        self.note(|segment| segment.listens = true);
        self.has_common_server |= !self.is_apart();
    }

    /// Whether the call under way counts for a test that runs apart from the others.
    pub fn is_apart(&self) -> bool {
        self.current.iter().any(|id| self.all.get(id).is_some_and(|segment| segment.is_apart))
    }

    pub fn is_scratch(&self, runner: u32, path: &[u8]) -> bool {
        let is_below =
            |place: &[u8]| path.strip_prefix(place).is_some_and(|rest| matches!(rest, [] | [b'/', ..]));
        self.scratch.iter().any(|(owner, place)| *owner == runner && is_below(place))
    }

    pub fn of(&self, runner: u32) -> impl Iterator<Item = (u32, &Segment)> {
        self.all.iter().filter(move |(id, _)| id.runner == runner).map(|(id, segment)| (id.number, segment))
    }
}
