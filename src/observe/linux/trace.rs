//! The running account of what one group has done to which paths.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::FileTypeExt},
    path::Path,
    sync::Arc,
};

use bstr::{BString, ByteSlice};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{network::Network, zones::Zones};
use crate::{
    model::{Entry, EntryKind, Filter, StdinUse, is_absence},
    observe::Setup,
    workspace::{Content, Stamp, kind_of, read_entries},
};

/// A file this large is hashed while the command runs, off the supervisor's thread.
const HASHED_AHEAD: u64 = 256 << 10;

/// The files whose times some group of this request has set, with their content before that. To the
/// other groups this would otherwise look like an edit and its undoing.
static RETIMED: Mutex<BTreeMap<Vec<u8>, Content>> = Mutex::new(BTreeMap::new());

pub fn retimed_content(path: &[u8]) -> Option<Content> {
    RETIMED.lock().get(path).copied()
}

/// What is the same for every trace of a run.
pub struct Context {
    pub setup: Setup,
    pub zones: Zones,
    /// The folders on `PATH`, as written and without a final slash.
    pub path_folders: FxHashSet<Vec<u8>>,
}

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// What is at a path, without following a symlink there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    Absent,
    File(Stamp),
    Directory(Stamp),
    Symlink(Vec<u8>),
    Special {
        is_pipe: bool,
    },
    /// A folder above it may not be searched.
    Hidden,
}

impl Found {
    pub fn at(path: &[u8]) -> Self {
        let metadata = match fs::symlink_metadata(as_path(path)) {
            Ok(metadata) => metadata,
            Err(error) if is_absence(&error) => return Self::Absent,
            Err(_) => return Self::Hidden,
        };
        match kind_of(metadata.file_type()) {
            EntryKind::File => Self::File(Stamp::of(&metadata)),
            EntryKind::Directory => Self::Directory(Stamp::of(&metadata)),
            EntryKind::Special => Self::Special { is_pipe: metadata.file_type().is_fifo() },
            EntryKind::Symlink => fs::read_link(as_path(path))
                .map_or(Self::Absent, |target| Self::Symlink(target.into_os_string().into_encoded_bytes())),
        }
    }

    pub fn kind(&self) -> Option<EntryKind> {
        match self {
            Self::Absent | Self::Hidden => None,
            Self::File(_) => Some(EntryKind::File),
            Self::Directory(_) => Some(EntryKind::Directory),
            Self::Symlink(_) => Some(EntryKind::Symlink),
            Self::Special { .. } => Some(EntryKind::Special),
        }
    }
}

/// How much of a path's state a call reveals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    Nothing,
    Kind,
    /// Its mode and, for simplicity, its content.
    Access,
    /// Its times too.
    Stat,
    /// Its content. A program that reads a file is taken not to go by its times.
    Read,
}

#[derive(Clone, Debug)]
pub struct Touch {
    /// What was there when the run first came to the path.
    pub before: Found,
    /// The most that the run saw of `before`.
    pub sight: Sight,
    /// Some call gave its times, whatever else was seen of it.
    pub was_statted: bool,
    /// The content of `before`, where it could not wait until the end.
    pub content: Option<Content>,
    pub write: Option<Write>,
    /// It lies in a folder that the run made, so `before` was the run's own doing.
    pub in_own_folder: bool,
    /// Someone else changed it between two of the run's calls.
    pub disturbed: bool,
    /// A recorder saw it imported, and whether anything else saw more of it than its kind.
    pub imported: bool,
    pub seen_otherwise: bool,
    /// It is a test history that the run read with no helper to vouch for it.
    pub may_steer: bool,
    /// The parent had touched it before this group was forked.
    pub inherited: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Write {
    /// Nothing of `before` is left to be seen.
    pub replaced: bool,
    /// The run's first write to it was a creation that fails if it exists.
    pub exclusive: bool,
    /// Some program other than a known builder wrote it.
    pub by_others: bool,
    /// A folder was moved here, with files that no call has named.
    pub holds_unseen: bool,
    pub beyond_times: bool,
    /// Only the parent wrote it, before this group was forked.
    pub inherited: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// Some of the old content may remain.
    Amend,
    /// Only its times change.
    Retime,
    Replace,
    Create,
    MoveFolderHere,
}

#[derive(Clone, Debug)]
pub struct Listed {
    pub entries: Vec<Entry>,
    /// Who listed it with no excuse. One with no helper may still say that it was starting up.
    pub strictly_by: FxHashSet<u32>,
    /// Every such listing was by a Python that has no helper to excuse its imports.
    pub only_by_plain_python: bool,
    pub filter: Filter,
    /// It was searched for something other than the files that a walk of the tree is after.
    pub searched: bool,
}

/// What Python's function recorders have reported.
#[derive(Clone, Default)]
pub struct Recording {
    pub interpreter: Option<Vec<u8>>,
    /// The recorders that have started and have not yet said that they saw the run to its end.
    pub unfinished: u32,
    pub loss: Option<String>,
    /// For each source, the first lines of the code that started.
    pub started: FxHashMap<Vec<u8>, BTreeSet<u32>>,
}

#[derive(Clone)]
pub struct Trace {
    pub context: Arc<Context>,
    /// By absolute path, with no symlink before the last name.
    pub touched: FxHashMap<Vec<u8>, Touch>,
    pub listed: FxHashMap<Vec<u8>, Listed>,
    /// Folders as they were asked for, and where they lead.
    pub resolved: FxHashMap<Vec<u8>, Vec<u8>>,
    own_folders: FxHashSet<Vec<u8>>,
    /// The names that were looked for in a folder on `PATH`.
    pub looked_up: BTreeSet<BString>,
    pub network: Network,
    pub stdin: StdinUse,
    pub read_inherited: bool,
    pub executed: FxHashSet<Vec<u8>>,
    pub gap: Option<String>,
    pub hindrance: Option<String>,
    pub is_fork: bool,
    /// The positions of the adapter's glances that are over.
    pub ended_glances: BTreeSet<usize>,
    pub recording: Recording,
}

impl Trace {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            touched: <_>::default(),
            listed: <_>::default(),
            resolved: <_>::default(),
            own_folders: <_>::default(),
            looked_up: <_>::default(),
            network: <_>::default(),
            stdin: StdinUse::Untouched,
            read_inherited: false,
            executed: <_>::default(),
            gap: None,
            hindrance: None,
            is_fork: false,
            ended_glances: <_>::default(),
            recording: <_>::default(),
        }
    }

    /// A forked child depends on all that its parent did.
    pub fn fork(&self) -> Self {
        let mut child = Self { is_fork: true, ..self.clone() };
        for touch in child.touched.values_mut() {
            touch.inherited = true;
            touch.write.iter_mut().for_each(|write| write.inherited = true);
        }
        child
    }

    pub fn note_gap(&mut self, why: impl Into<String>) {
        self.gap.get_or_insert_with(|| why.into());
    }

    /// What is at `path` now. A file that only others can have changed is checked at the end.
    pub fn look(&self, path: &[u8]) -> Found {
        match self.touched.get(path) {
            Some(Touch { before: before @ Found::File(_), write: None, in_own_folder: false, .. }) => {
                before.clone()
            }
            _ => Found::at(path),
        }
    }

    pub fn touch(&mut self, path: &[u8], found: &Found) -> &mut Touch {
        let in_own_folder = |folders: &FxHashSet<_>| {
            !folders.is_empty() && path.rfind_iter("/").any(|at| folders.contains(&path[..at]))
        };
        if !self.touched.contains_key(path) {
            let touch = Touch {
                before: found.clone(),
                sight: Sight::Nothing,
                was_statted: false,
                content: None,
                write: None,
                in_own_folder: in_own_folder(&self.own_folders),
                disturbed: false,
                imported: false,
                seen_otherwise: false,
                may_steer: false,
                inherited: false,
            };
            self.touched.insert(path.to_vec(), touch);
        }
        self.touched.get_mut(path).expect("it was inserted just above")
    }

    /// Notes that the run saw this much of what is at `path`.
    pub fn see(&mut self, path: &[u8], found: &Found, sight: Sight, by_import: bool) {
        let context = self.context.clone();
        let touch = self.touch(path, found);
        if touch.write.is_some_and(|write| write.replaced) {
            return;
        }
        let is_link = matches!(found, Found::Symlink(_));
        touch.disturbed |= touch.write.is_none()
            && (touch.before.kind() != found.kind() || (is_link && touch.before != *found));
        touch.was_statted |= sight == Sight::Stat;
        touch.imported |= by_import;
        touch.seen_otherwise |= !by_import && sight > Sight::Kind;
        let is_first_of_content = touch.sight <= Sight::Kind && sight > Sight::Kind;
        touch.sight = touch.sight.max(sight);
        if let (true, None, Found::File(stamp)) = (is_first_of_content, touch.write, &touch.before) {
            if stamp.is_racy_at(Stamp::now()) && !touch.in_own_folder {
                touch.content = context.setup.workspace.cache().content(as_path(path), stamp).ok();
            } else if stamp.size >= HASHED_AHEAD {
                let (path, stamp) = (as_path(path).to_owned(), *stamp);
                rayon::spawn(move || drop(context.setup.workspace.cache().content(&path, &stamp)));
            }
        }
    }

    /// Notes that the run is about to change what is at `path`.
    pub fn change(&mut self, path: &[u8], found: &Found, change: Change, by_builder: bool) {
        let context = self.context.clone();
        let touch = self.touch(path, found);
        if let (None, Found::File(stamp), false) = (touch.write, &touch.before, touch.in_own_folder)
            && (touch.sight > Sight::Kind || change == Change::Amend)
        {
            touch.disturbed |= Found::at(path) != touch.before && retimed_content(path).is_none();
            let hash = || context.setup.workspace.cache().content(as_path(path), stamp).ok();
            touch.content = touch.content.or_else(hash);
            if let (Change::Retime, false, Some(content)) = (change, touch.disturbed, touch.content) {
                RETIMED.lock().entry(path.to_vec()).or_insert(content);
            }
        }
        let is_first = touch.write.is_none();
        let write = touch.write.get_or_insert_default();
        write.exclusive |= is_first && change == Change::Create;
        write.beyond_times |= change != Change::Retime;
        write.replaced |= !matches!(change, Change::Amend | Change::Retime) || *found == Found::Absent;
        write.inherited = false;
        write.by_others |= !by_builder;
        write.holds_unseen |= change == Change::MoveFolderHere;
        if is_first && change == Change::Create {
            touch.sight = touch.sight.max(Sight::Kind);
        }
        if matches!(change, Change::Create | Change::MoveFolderHere) {
            self.own_folders.insert(path.to_vec());
        }
        if matches!(found, Found::Directory(_) | Found::Symlink(_)) {
            self.resolved.clear();
        }
    }

    pub fn is_own(&self, path: &[u8]) -> bool {
        self.own_folders.contains(path) || self.touched.get(path).is_some_and(|touch| touch.in_own_folder)
    }

    /// The record of a folder's listing, taken now if this is the first. A folder that the run made
    /// needs none.
    pub fn listing(&mut self, folder: &[u8]) -> Option<&mut Listed> {
        if self.is_own(folder) {
            return None;
        }
        if !self.listed.contains_key(folder) {
            let listed = Listed {
                entries: read_entries(as_path(folder)).ok()?,
                strictly_by: <_>::default(),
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
