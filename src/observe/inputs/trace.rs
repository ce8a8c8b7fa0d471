//! The running account of what a run has done to which paths.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use bstr::{BString, ByteSlice};
use regex::bytes::RegexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    found::{Found, Revealed, as_path, key_of},
    originals::Originals,
    segments::{REDONE, Segments},
};
use crate::{
    model::{Anchor, Digest, Entry, Filter, Pin, StdinUse, StoredPath, bytes_of},
    observe::{Disturbance, Setup, Zone, Zones, zones::is_lent_to_tests},
    workspace::{Content, Stamp, path_folders, read_entries},
};

/// A file this large is hashed while the command runs, off the supervisor's thread.
const HASHED_AHEAD: u64 = 256 << 10;

/// What is the same for every trace of a run.
pub struct Context {
    pub setup: Setup,
    pub zones: Zones,
    /// The adapter's patterns for the processes that run tests.
    pub tests: RegexSet,
    /// The folders on `PATH`, as written and without a final slash.
    pub path_folders: FxHashSet<Vec<u8>>,
}

impl Context {
    pub fn zone(&self, path: &Path) -> (StoredPath, Zone) {
        let places = self.setup.workspace.places();
        let stored = places.store(path);
        let zone = self.zones.of(places, path, &stored);
        (stored, zone)
    }

    pub fn is_scratch(&self, folder: &Path) -> bool {
        self.zone(folder).1.keeps_no_output()
    }

    /// Whether one test could leave something for another in this folder of the run's own.
    pub fn may_hold_results(&self, folder: &Path) -> bool {
        !self.is_scratch(folder) || is_lent_to_tests(folder)
    }

    pub fn pin(&self, pins: &mut Vec<Pin>, content: &Content, by: &StoredPath) {
        for (anchor, is_named) in
            [(Anchor::Workspace, content.names_workspace), (Anchor::Home, content.names_home)]
        {
            if is_named
                && !pins.iter().any(|pin| pin.anchor == anchor)
                && let Some(location) = self.setup.workspace.places().location(anchor)
            {
                pins.push(Pin { anchor, location: Digest::of(bytes_of(location)), by: by.clone() });
            }
        }
    }
}

/// The part that a process plays. The later ones are excused less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Actor {
    #[default]
    Builder,
    Other,
    /// A test that a build tool started.
    Test,
}

/// A folder that the run made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnFolder {
    /// The next run makes it anew, or cannot be taken for this one.
    Fresh,
    /// The next run makes one of another name.
    Random,
    /// The next run finds it and takes it as it is, like a build's folder or a cache.
    Kept,
}

#[derive(Clone, Debug)]
pub struct Touch {
    /// What was there when the run first came to the path.
    pub before: Found,
    /// The most that the run saw of `before`.
    pub revealed: Revealed,
    /// Some call gave its times, whatever else was seen of it.
    pub was_statted: bool,
    /// One of those calls may have been for the time.
    pub time_wanted: bool,
    pub attributes_read: bool,
    /// The least excused of those who saw `before`.
    pub seen_by: Actor,
    /// The content of `before`, where it could not wait until the end.
    pub content: Option<Content>,
    pub write: Option<Write>,
    /// It lies in a folder that the run made, so `before` was the run's own doing.
    pub folder: Option<OwnFolder>,
    /// Someone else changed it between two of the run's calls.
    pub disturbed: bool,
    /// A helper saw it imported, and whether anything else saw more of it than its kind.
    pub imported: bool,
    pub seen_otherwise: bool,
    /// It is a test history that the run read with no helper to vouch for it.
    pub is_unexplained_history: bool,
}

impl Touch {
    pub fn was_read(&self) -> bool {
        self.revealed == Revealed::Read && matches!(self.before, Found::File(_))
    }

    pub fn note_onlooker(&mut self, actor: Actor) {
        if self.write.is_none_or(|write| !write.replaced && write.by > Actor::Builder) {
            self.seen_by = self.seen_by.max(actor);
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Write {
    /// Nothing of `before` is left to be seen.
    pub replaced: bool,
    /// The run made it under a name that it will not choose again.
    pub is_random: bool,
    /// The least excused of those who wrote it.
    pub by: Actor,
    /// A folder was moved here, with files that no call has named.
    pub holds_unseen: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// Some of the old content may remain.
    Amend,
    /// Only its times change.
    Retime,
    Replace,
    Create {
        is_random: bool,
    },
    MoveFolderHere,
}

#[derive(Clone, Debug)]
pub struct Listed {
    pub entries: Vec<Entry>,
    /// Who listed it with no excuse. One with no helper may still say that it was starting up.
    pub strictly_by: FxHashSet<u32>,
    /// The entries at the first such listing, where an excused one came before it.
    pub later_entries: Option<Vec<Entry>>,
    /// Every such listing was by a Python that has no helper to excuse its imports.
    pub only_by_plain_python: bool,
    pub filter: Filter,
    /// It was searched for something other than the files that a walk of the tree is after.
    pub searched: bool,
}

#[derive(Clone, Default)]
pub struct Way {
    /// A folder with no symlink in its path. A root lacks its slash.
    pub end: Vec<u8>,
    /// The links that lead there, and the folders that `..` leaves.
    pub passed: Vec<(Vec<u8>, Revealed)>,
}

pub struct Trace {
    pub context: Arc<Context>,
    /// By absolute path, with no symlink before the last name.
    pub touched: FxHashMap<Vec<u8>, Touch>,
    pub listed: FxHashMap<Vec<u8>, Listed>,
    /// Folders as they were asked for, and where they lead.
    pub resolved: FxHashMap<Vec<u8>, Way>,
    own_folders: FxHashMap<Vec<u8>, OwnFolder>,
    /// The files and folders whose times a helper saw used.
    pub timed_inodes: FxHashSet<u64>,
    /// The run could fail in a workspace with a longer path.
    pub needs_this_root: bool,
    /// The names that were looked for in a folder on `PATH`.
    pub looked_up: BTreeSet<BString>,
    pub segments: Segments,
    /// For each runner that has begun an attempt.
    pub originals: FxHashMap<u32, Originals>,
    pub stdin: StdinUse,
    pub read_inherited: bool,
    pub executed: FxHashSet<Vec<u8>>,
    pub gap: Option<String>,
    pub disturbance: Option<Disturbance>,
    /// The positions of the adapter's kind probes that are over.
    pub ended_kind_probes: BTreeSet<usize>,
}

impl Trace {
    pub fn new(setup: Setup) -> Result<Self, String> {
        let zones = Zones::new(&setup.rules).map_err(|error| error.to_string())?;
        let tests = RegexSet::new(&setup.rules.tests).map_err(|error| error.to_string())?;
        let written = |folder: PathBuf| key_of(&folder).trim_end_with(|letter| letter == '/').to_vec();
        let path_folders = path_folders().into_iter().map(written).collect();
        Ok(Self {
            context: Arc::new(Context { setup, zones, tests, path_folders }),
            touched: <_>::default(),
            listed: <_>::default(),
            resolved: <_>::default(),
            own_folders: <_>::default(),
            timed_inodes: <_>::default(),
            needs_this_root: false,
            looked_up: <_>::default(),
            segments: <_>::default(),
            originals: <_>::default(),
            stdin: StdinUse::Untouched,
            read_inherited: false,
            executed: <_>::default(),
            gap: None,
            disturbance: None,
            ended_kind_probes: <_>::default(),
        })
    }

    pub fn note_gap(&mut self, why: impl Into<String>) {
        let why = why.into();
        self.segments.note_gap(&why);
        self.gap.get_or_insert(why);
    }

    pub fn root_pin(&self) -> Option<Pin> {
        let location = Digest::of(bytes_of(self.context.setup.workspace.root()));
        self.needs_this_root.then(|| Pin {
            anchor: Anchor::Workspace,
            location,
            by: StoredPath::in_workspace(""),
        })
    }

    #[cfg(target_os = "linux")]
    pub fn disturb(&mut self, what: String, recurs: bool) {
        self.note_disturbance(Disturbance { what, recurs, wants_every_test: false });
    }

    pub fn note_disturbance(&mut self, disturbance: Disturbance) {
        if self.disturbance.as_ref().is_none_or(|earlier| !earlier.recurs) {
            self.disturbance = Some(disturbance);
        }
    }

    /// What is at `path` now. A file that only others can have changed is checked at the end.
    pub fn look(&self, path: &[u8]) -> Found {
        match self.touched.get(path) {
            Some(Touch { before: before @ Found::File(_), write: None, folder: None, .. }) => before.clone(),
            _ => Found::at(path),
        }
    }

    pub fn touch(&mut self, path: &[u8], found: &Found) -> &mut Touch {
        if !self.touched.contains_key(path) {
            let touch = Touch {
                before: found.clone(),
                revealed: Revealed::Nothing,
                was_statted: false,
                time_wanted: false,
                attributes_read: false,
                seen_by: Actor::Builder,
                content: None,
                write: None,
                folder: self.own_folder_above(path),
                disturbed: false,
                imported: false,
                seen_otherwise: false,
                is_unexplained_history: false,
            };
            self.touched.insert(path.to_vec(), touch);
        }
        self.touched.get_mut(path).expect("it was inserted just above")
    }

    fn own_folder_above(&self, path: &[u8]) -> Option<OwnFolder> {
        if self.own_folders.is_empty() {
            return None;
        }
        path.rfind_iter("/").find_map(|at| self.own_folders.get(&path[..at])).copied()
    }

    /// Notes that the run saw this much of what is at `path`.
    pub fn see(&mut self, path: &[u8], found: &Found, revealed: Revealed, by_import: bool) {
        self.segments.see(path, revealed, by_import);
        self.see_while_searching(path, found, revealed, by_import);
    }

    /// The same for a runner's search for its tests, which no test depends on: it is made anew in each run.
    pub fn see_while_searching(&mut self, path: &[u8], found: &Found, revealed: Revealed, by_import: bool) {
        let context = self.context.clone();
        let touch = self.touch(path, found);
        if touch.write.is_some_and(|write| write.replaced) {
            return;
        }
        let is_link = matches!(found, Found::Symlink(_));
        touch.disturbed |= touch.write.is_none()
            && (touch.before.kind() != found.kind() || (is_link && touch.before != *found));
        touch.was_statted |= revealed == Revealed::Stat;
        touch.imported |= by_import;
        touch.seen_otherwise |= !by_import && revealed > Revealed::Kind;
        let is_first_of_content = touch.revealed <= Revealed::Kind && revealed > Revealed::Kind;
        touch.revealed = touch.revealed.max(revealed);
        if let (true, None, Found::File(stamp)) = (is_first_of_content, touch.write, &touch.before) {
            if stamp.is_racy_at(Stamp::now()) && touch.folder.is_none() {
                touch.content = context.setup.workspace.cache().content(as_path(path), stamp).ok();
            } else if stamp.size >= HASHED_AHEAD {
                let (path, stamp) = (as_path(path).to_owned(), *stamp);
                rayon::spawn(move || drop(context.setup.workspace.cache().content(&path, &stamp)));
            }
        }
    }

    /// Notes that the run is about to change what is at `path`.
    pub fn change(&mut self, path: &[u8], found: &Found, change: Change, actor: Actor) {
        self.segments.change(path, found);
        self.keep_original(path, found);
        let context = self.context.clone();
        let touch = self.touch(path, found);
        if let (None, Found::File(stamp), None) = (touch.write, &touch.before, touch.folder)
            && (touch.revealed > Revealed::Kind || change == Change::Amend)
        {
            touch.disturbed |= Found::at(path) != touch.before;
            let hash = || context.setup.workspace.cache().content(as_path(path), stamp).ok();
            touch.content = touch.content.or_else(hash);
        }
        let is_random = change == Change::Create { is_random: true };
        if touch.write.is_none() && matches!(change, Change::Create { .. }) {
            touch.revealed = touch.revealed.max(Revealed::Kind);
            touch.note_onlooker(actor);
        }
        let write = touch.write.get_or_insert(Write { is_random, ..Write::default() });
        write.replaced |= !matches!(change, Change::Amend | Change::Retime) || *found == Found::Absent;
        write.by = write.by.max(actor);
        write.holds_unseen |= change == Change::MoveFolderHere;
        if matches!(change, Change::Create { .. } | Change::MoveFolderHere) {
            let is_excused = || match context.zone(as_path(path)).1 {
                Zone::Temporary => false,
                Zone::Plain | Zone::Measurement => actor == Actor::Builder,
                _ => actor != Actor::Test,
            };
            let made = match touch.folder {
                _ if is_random => OwnFolder::Random,
                Some(above @ (OwnFolder::Random | OwnFolder::Fresh)) => above,
                _ if touch.before == Found::Absent && is_excused() => OwnFolder::Kept,
                _ => OwnFolder::Fresh,
            };
            self.own_folders.insert(path.to_vec(), made);
        }
        if matches!(found, Found::Directory(_) | Found::Symlink(_)) {
            self.resolved.clear();
        }
    }

    fn keep_original(&mut self, path: &[u8], found: &Found) {
        for id in self.segments.current.iter().filter(|id| id.number != REDONE) {
            if let Some(originals) = self.originals.get_mut(&id.runner)
                && !self.context.is_scratch(as_path(path))
            {
                originals.keep(
                    path,
                    found,
                    self.touched.get(path).is_some_and(|touch| touch.write.is_some()),
                );
            }
        }
    }

    /// Takes what is at the path now for what the run first found. Returns whether it is not the run's own.
    pub fn forget_write(&mut self, path: &[u8]) -> bool {
        let is_own = self.is_own(path);
        let touch = self.touched.get_mut(path).filter(|_| !is_own);
        touch.map(|touch| (touch.before, touch.write) = (Found::at(path), None)).is_some()
    }

    pub fn is_own(&self, path: &[u8]) -> bool {
        self.own_folders.contains_key(path)
            || self.touched.get(path).is_some_and(|touch| touch.folder.is_some())
    }

    /// The record of a folder's listing, taken now if this is the first. A folder that each run
    /// makes anew needs none.
    pub fn listing(&mut self, folder: &[u8]) -> Option<&mut Listed> {
        if self.is_own(folder) && self.own_folders.get(folder) != Some(&OwnFolder::Kept) {
            return None;
        }
        if !self.listed.contains_key(folder) {
            let listed = Listed {
                entries: read_entries(as_path(folder)).ok()?,
                strictly_by: <_>::default(),
                later_entries: None,
                only_by_plain_python: true,
                filter: Filter::default(),
                searched: false,
            };
            self.listed.insert(folder.to_vec(), listed);
        }
        self.listed.get_mut(folder)
    }
}

impl Listed {
    pub fn list_strictly(&mut self, by: u32, folder: &[u8]) {
        let was_excused = self.searched || !self.filter.below.is_empty();
        if was_excused && self.strictly_by.is_empty() {
            self.later_entries = read_entries(as_path(folder)).ok();
        }
        self.strictly_by.insert(by);
    }

    /// Widens the filter so that it passes all that `more` passes.
    pub fn admit(&mut self, more: &Filter) {
        self.searched |= more.below.is_empty();
        let filter = &mut self.filter;
        if filter.below.is_empty() {
            filter.pruned.clone_from(&more.pruned);
        } else if !more.below.is_empty() {
            filter.pruned.retain(|name| more.pruned.contains(name));
        }
        filter.names.extend_from_slice(&more.names);
        filter.below.extend_from_slice(&more.below);
    }
}
