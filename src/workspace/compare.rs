//! Holding an observation against the disk.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Stamp, Workspace, attributes_of, kind_of, passes, path_folders, read_entries, sockets};
use crate::{
    model::{
        Anchor, Condition, Digest, Entry, EntryKind, Input, Listing, Observation, Pin, State, StoredPath,
        bytes_of, is_absence,
    },
    reuse::Differences,
};

/// Fewer inputs than this are not worth handing to another thread.
const BATCH: usize = 64;
const LISTING_BATCH: usize = 8;

/// `None` for a folder that cannot be listed.
type Entries = Option<Arc<Vec<Entry>>>;

/// Compares observations with the disk as it is at one moment: it remembers what it has listed.
pub struct Comparer<'a> {
    workspace: &'a Workspace,
    prefixes: OnceLock<Vec<PathBuf>>,
    listed: Mutex<FxHashMap<PathBuf, Arc<OnceLock<Entries>>>>,
}

impl<'a> Comparer<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, prefixes: OnceLock::new(), listed: Mutex::default() }
    }

    /// `root` is where the workspace was when the observation was made.
    pub fn differences(&self, observation: &Observation, root: &StoredPath) -> Differences {
        let origin = self.origin(root);
        let inputs = observation.inputs.par_iter().with_min_len(BATCH);
        let inputs = inputs.filter_map(|input| self.input_change(input, origin.as_deref()));
        let listings = observation.listings.par_iter().with_min_len(LISTING_BATCH);
        let outputs = observation.outputs.par_iter().with_min_len(BATCH);
        Differences {
            inputs: inputs.chain(listings.filter_map(|listing| self.listing_change(listing))).collect(),
            output: outputs.find_first(|output| self.differs(output)).map(|output| output.path.clone()),
            pinned_by: observation.pins.iter().find(|pin| self.has_moved(pin)).map(|pin| pin.by.clone()),
            condition: observation.conditions.iter().find(|condition| !self.is_met(condition)).cloned(),
        }
    }

    /// Where a workspace was, if that is not here.
    pub fn origin(&self, root: &StoredPath) -> Option<PathBuf> {
        let places = self.workspace.places();
        places.locate(root).filter(|origin| *origin != places.workspace)
    }

    pub fn input_change(&self, input: &Input, origin: Option<&Path>) -> Option<StoredPath> {
        self.differs(input).then(|| input.path.clone()).or_else(|| self.difference_from_here(origin?, input))
    }

    pub fn differs(&self, input: &Input) -> bool {
        !self.workspace.places().locate(&input.path).is_some_and(|path| self.holds(&path, &input.state))
    }

    pub fn has_moved(&self, pin: &Pin) -> bool {
        let location = self.workspace.places().location(pin.anchor);
        location.map(|location| Digest::of(bytes_of(location))) != Some(pin.location)
    }

    pub fn is_met(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Sockets => !sockets::are_blocked(),
            Condition::RuntimeObserver => true,
            Condition::Bind { address, is_datagram, reuses_address, was_free } => address
                .parse()
                .is_ok_and(|address| sockets::can_bind(address, *is_datagram, *reuses_address) == *was_free),
        }
    }

    fn holds(&self, path: &Path, state: &State) -> bool {
        let metadata = match fs::symlink_metadata(path) {
            Ok(metadata) => metadata,
            Err(error) if is_absence(&error) => return *state == State::Absent,
            Err(_) => return *state == State::Denied,
        };
        let stamp = Stamp::of(&metadata);
        match state {
            State::Absent => false,
            State::Denied => metadata.is_file() && self.workspace.cache.content(path, &stamp).is_err(),
            State::Exists(kind) => kind_of(metadata.file_type()) == *kind,
            State::Directory { mode } => metadata.is_dir() && stamp.access() == *mode,
            State::File { content, mode, modified } => {
                metadata.is_file()
                    && stamp.access() == *mode
                    && modified.is_none_or(|modified| modified == stamp.modified)
                    && self.workspace.cache.content(path, &stamp).is_ok_and(|found| found.digest == *content)
            }
            State::Modified(time) => stamp.modified == *time,
            State::Attributes(digest) => attributes_of(path) == *digest,
            State::Symlink { target } => fs::read_link(path).is_ok_and(|found| bytes_of(&found) == target),
        }
    }

    /// An entry that was added to the folder or taken from it.
    pub fn listing_change(&self, listing: &Listing) -> Option<StoredPath> {
        let folder = self.workspace.places().locate(&listing.path);
        let Some((folder, entries)) =
            folder.and_then(|folder| self.entries(&folder).map(|entries| (folder, entries)))
        else {
            return Some(listing.path.clone());
        };
        let recorded = |entry: &Entry| listing.entries.binary_search(entry).is_ok();
        let passes = listing.filter.as_ref().map(|filter| passes(filter, &folder));
        let counts = |entry: &Entry| {
            !listing.created.contains(&entry.name) && passes.as_ref().is_none_or(|passes| passes(entry))
        };
        let added = entries.iter().find(|entry| !recorded(entry) && counts(entry));
        let removed = || listing.entries.iter().find(|entry| entries.binary_search(entry).is_err());
        added.or_else(removed).map(|entry| listing.path.join(&entry.name))
    }

    fn entries(&self, folder: &Path) -> Entries {
        let known = self.listed.lock().entry(folder.to_owned()).or_default().clone();
        known.get_or_init(|| read_entries(folder).ok().map(Arc::new)).clone()
    }

    /// The folders above those on `PATH`, such as a virtual environment, which every workspace shares.
    fn prefixes(&self) -> Vec<PathBuf> {
        let prefix = |folder: PathBuf| Some(dunce::canonicalize(folder).ok()?.parent()?.to_owned());
        let prefixes = path_folders().into_iter().filter(|folder| folder.is_absolute()).filter_map(prefix);
        prefixes.filter(|prefix| !self.workspace.root().starts_with(prefix)).collect()
    }

    /// A run in a workspace at `origin` may have reached an outside path by going up from there, in
    /// which case a run here reaches another. Returns such a path if it is not as the input was.
    fn difference_from_here(&self, origin: &Path, input: &Input) -> Option<StoredPath> {
        let places = self.workspace.places();
        if input.path.anchor == Anchor::Workspace || input.path.path.is_empty() {
            return None;
        }
        let path = places.locate(&input.path)?;
        let (steps, above) = origin.ancestors().enumerate().find(|(_, above)| path.starts_with(above))?;
        let rest = path.strip_prefix(above).ok()?;
        let mut candidates = Vec::new();
        if input.state == State::Absent {
            // Tools search every folder above the project for their configuration.
            let new_ancestors =
                places.workspace.ancestors().skip(1).filter(|folder| !origin.starts_with(folder));
            candidates.extend(new_ancestors.map(|folder| folder.join(rest)));
        }
        let within_home = places.home.as_ref().is_some_and(|home| above.starts_with(home));
        let is_toolchain = |prefix: &PathBuf| path.starts_with(prefix) && !origin.starts_with(prefix);
        let is_installed = above.parent().is_none()
            || self.prefixes.get_or_init(|| self.prefixes()).iter().any(is_toolchain)
            || (input.path.anchor == Anchor::Home && (!within_home || input.path.path.starts_with(b".")));
        if !is_installed && input.state != State::Exists(EntryKind::Directory) {
            candidates.push(places.workspace.ancestors().take(steps + 1).last()?.join(rest));
        }
        let differs = |candidate: &PathBuf| *candidate != path && !self.holds(candidate, &input.state);
        candidates.into_iter().find(differs).map(|candidate| places.store(&candidate))
    }
}
