//! From a finished trace to inputs and outputs, by holding it against the disk.

use std::{collections::BTreeSet, path::Path};

use bstr::{BString, ByteSlice};
use rayon::prelude::*;

use super::{
    trace::{Context, Found, Listed, Sight, Touch, Trace, Write, as_path, retimed_content},
    zones::{Zone, looks_random},
};
use crate::{
    model::{
        Anchor, Digest, Entry, EntryKind, Filter, Input, Listing, Lookup, Observation, Pin, State,
        StoredPath, bytes_of,
    },
    observe::{Findings, Footprint, Import, rules::is_named},
    workspace::{Content, Stamp, is_pruned, passes, read_entries},
};

/// What a touched path comes to.
enum Role {
    None,
    /// With what its bytes name, if it has any.
    Input(State, Option<Content>),
    Output(State),
    /// It is not as the run saw it.
    Changed,
    Unreadable,
}

struct Judged<'a> {
    path: &'a Path,
    stored: StoredPath,
    touch: &'a Touch,
    zone: Zone,
    role: Role,
}

pub fn findings(mut trace: Trace, survivors: &[String]) -> Findings {
    let context = trace.context.clone();
    let harmless = &context.setup.rules.harmless_survivors;
    if let Some(survivor) = survivors.iter().find(|program| !is_named(harmless, program.as_bytes())) {
        trace.note_gap(format!("{survivor} outlived the run"));
    }
    if trace.executed.is_empty() {
        trace.note_gap("the command's own start was not seen");
    }
    let judged = trace.touched.par_iter().map(|(path, touch)| context.judge(path, touch));
    let mut judged: Vec<_> = judged.collect();
    judged.sort_unstable_by(|a, b| a.stored.cmp(&b.stored));

    let (mut inherited, mut own) = (Observation::default(), Observation::default());
    let (mut changed, mut imports) = (None, Vec::new());
    for Judged { path, stored, touch, role, .. } in &judged {
        match role {
            Role::None => {}
            Role::Changed => changed = changed.or(Some(stored.clone())),
            Role::Unreadable => own.gap = Some(format!("{stored} could not be read")),
            Role::Input(state, content) => {
                let inputs = if touch.inherited { &mut inherited.inputs } else { &mut own.inputs };
                // `TMPDIR` may be another next time, and the run may or may not have gone by it.
                if stored.anchor == Anchor::Temp {
                    let literal = StoredPath { anchor: Anchor::Absolute, path: bytes_of(path).into() };
                    inputs.push(Input { path: literal, state: state.clone() });
                }
                inputs.push(Input { path: stored.clone(), state: state.clone() });
                content.iter().for_each(|content| context.pin(&mut own.pins, content, stored));
                if let State::File { content, modified: None, .. } = state
                    && touch.imported
                    && !touch.seen_otherwise
                    && touch.write.is_none()
                {
                    let started =
                        trace.recording.started.get(bytes_of(path).as_bytes()).cloned().unwrap_or_default();
                    imports.push(Import {
                        path: path.to_path_buf(),
                        stored: stored.clone(),
                        content: *content,
                        started,
                    });
                }
            }
            Role::Output(state) => {
                own.outputs.push(Input { path: stored.clone(), state: state.clone() });
                if touch.write.is_some_and(|write| write.holds_unseen) {
                    own.outputs.extend(context.outputs_below(path));
                }
            }
        }
    }
    for (folder, listed) in &trace.listed {
        match context.listing(&trace, folder, listed) {
            Ok(listing) => own.listings.extend(listing),
            Err(entry) => changed = changed.or(Some(entry)),
        }
    }
    own.listings.sort_by(|a, b| a.path.cmp(&b.path));
    for part in [&mut inherited, &mut own] {
        part.inputs.sort_by(|a, b| a.path.cmp(&b.path));
    }
    if !inherited.inputs.iter().chain(&own.inputs).any(|input| input.path.anchor == Anchor::Home) {
        own.pins.retain(|pin| pin.anchor != Anchor::Home);
    }
    inherited.lookups = Some(Vec::new());
    own.lookups = lookups(&trace);
    own.services = trace.network.services().into_iter().collect();
    own.gap = trace.gap.clone().or(own.gap);
    let recording = &trace.recording;
    own.code_gap = recording
        .loss
        .clone()
        .or_else(|| (recording.unfinished > 0).then(|| "the recorder did not see the run to its end".into()));
    Findings {
        recorded_by: recording
            .interpreter
            .as_ref()
            .filter(|_| own.code_gap.is_none())
            .map(|path| as_path(path).to_owned()),
        footprint: footprint(&trace, &judged),
        inherited: trace.is_fork.then_some(inherited),
        observation: own,
        changed_during_run: changed,
        stdin: trace.stdin,
        read_inherited: trace.read_inherited,
        hindrance: trace.hindrance.clone(),
        imports,
    }
}

/// Whether children forked now would share nothing that the parent has made.
pub fn is_forkable(trace: &Trace) -> bool {
    let is_left = |(path, touch): (&Vec<u8>, &Touch)| {
        touch.write.is_some() && Found::at(path) != Found::Absent && !trace.context.is_scratch(as_path(path))
    };
    trace.gap.is_none() && trace.network.addresses().is_empty() && !trace.touched.iter().any(is_left)
}

/// `PATH` counts by its text where a run went through a folder on it name by name, or one is relative.
fn lookups(trace: &Trace) -> Option<Vec<Lookup>> {
    let is_opaque = |folder: &Vec<u8>| {
        let real = std::fs::canonicalize(as_path(folder)).unwrap_or_default();
        let listed = trace.listed.get(bytes_of(&real).as_bytes());
        !folder.starts_with(b"/")
            || listed.is_some_and(|listed| !listed.strictly_by.is_empty() && !listed.only_by_plain_python)
    };
    let lookup =
        |name: &BString| Lookup { name: name.clone(), found: trace.context.setup.workspace.lookup(name) };
    (!trace.context.path_folders.iter().any(is_opaque)).then(|| trace.looked_up.iter().map(lookup).collect())
}

fn footprint(trace: &Trace, judged: &[Judged]) -> Footprint {
    let counted = || judged.iter().filter(|one| one.zone != Zone::Ignored);
    let is_private = |one: &Judged| {
        let is_random = |folder: &Path| {
            let exclusive = trace.touched.get(bytes_of(folder).as_bytes()).filter(|touch| !touch.inherited);
            exclusive.and_then(|touch| touch.write).is_some_and(|write| write.exclusive)
                && folder.file_name().is_some_and(|name| looks_random(bytes_of(name)))
        };
        one.zone == Zone::Scratch || one.path.ancestors().any(is_random)
    };
    let strict = trace
        .listed
        .iter()
        .filter(|(_, listed)| !listed.strictly_by.is_empty() && !listed.only_by_plain_python);
    let written = |beyond_times: bool| {
        let is_such = |one: &&Judged| {
            one.touch.write.is_some_and(|write| !write.inherited && write.beyond_times == beyond_times)
        };
        counted().filter(is_such).filter(|one| !is_private(one)).map(|one| one.path.to_owned()).collect()
    };
    Footprint {
        written: written(true),
        retimed: written(false),
        seen: counted()
            .filter(|one| one.touch.sight > Sight::Nothing)
            .map(|one| one.path.to_owned())
            .collect(),
        listed: strict.map(|(folder, _)| as_path(folder).to_owned()).collect(),
        addresses: trace.network.addresses(),
    }
}

impl Context {
    fn zone(&self, path: &Path, is_folder: bool) -> (StoredPath, Zone) {
        let places = self.setup.workspace.places();
        let stored = places.store(path);
        let zone = self.zones.of(places, path, &stored, is_folder);
        (stored, zone)
    }

    pub fn is_scratch(&self, folder: &Path) -> bool {
        matches!(self.zone(folder, true).1, Zone::Scratch | Zone::Ignored)
    }

    fn judge<'a>(&self, bytes: &'a [u8], touch: &'a Touch) -> Judged<'a> {
        let (path, now) = (as_path(bytes), Found::at(bytes));
        let (stored, zone) = self.zone(path, matches!(now, Found::Directory(_)));
        let places = self.setup.workspace.places();
        let anchors = [Some(&places.workspace), places.home.as_ref(), Some(&places.temp)];
        let is_above_anchor = now.kind() == Some(EntryKind::Directory)
            && anchors.iter().flatten().any(|anchor| anchor.starts_with(path));
        let role = match (zone, touch.write) {
            _ if is_above_anchor => Role::None,
            (Zone::Ignored, _) | (Zone::Scratch, Some(_)) => Role::None,
            (Zone::Scratch, None) if touch.before.kind() == Some(EntryKind::Directory) => Role::None,
            (_, None) if touch.in_own_folder => Role::None,
            (_, None) => self.unwritten(path, &stored, touch, &now, zone),
            (_, Some(write)) => self.written(path, touch, write, &now, zone),
        };
        Judged { path, stored, touch, zone, role }
    }

    fn unwritten(&self, path: &Path, stored: &StoredPath, touch: &Touch, now: &Found, zone: Zone) -> Role {
        let retimed = retimed_content(bytes_of(path)).filter(|_| touch.sight != Sight::Stat);
        let is_same = match (&touch.before, now) {
            (Found::File(was), Found::File(is)) if retimed.is_some() => {
                (was.inode, was.size, was.mode) == (is.inode, is.size, is.mode)
            }
            (Found::Directory(_), Found::Directory(_)) => true,
            (Found::File(_), Found::File(_)) if touch.sight == Sight::Kind => true,
            (before, now) => before == now,
        };
        if !is_same || touch.disturbed {
            // Another run that shares the cache may add to it or clear it meanwhile.
            return if zone == Zone::Scratch && touch.before == Found::Absent {
                Role::None
            } else {
                Role::Changed
            };
        }
        let Some((mut state, content)) = self.state(path, now, touch.sight) else {
            return Role::Unreadable;
        };
        if let (State::File { modified, .. }, Found::File(stamp)) = (&mut state, now) {
            let is_as_hashed = retimed.is_some() || Found::at(bytes_of(path)) == *now;
            if !is_as_hashed || [touch.content, retimed].iter().flatten().any(|early| Some(*early) != content)
            {
                return Role::Changed;
            }
            *modified = (self.may_go_by_time(stored, touch, stamp)).then_some(stamp.modified);
        }
        Role::Input(state, content)
    }

    /// make and cargo trust a product that is newer than its source. So a file that was only stat-ed
    /// is bound by its time, and so is one that something also read if its time has been set back.
    fn may_go_by_time(&self, stored: &StoredPath, touch: &Touch, stamp: &Stamp) -> bool {
        const SET_BACK: i64 = 20_000_000;
        let is_backdated =
            stored.anchor == Anchor::Workspace && stamp.changed.saturating_sub(stamp.modified) > SET_BACK;
        (touch.sight == Sight::Stat || (touch.was_statted && is_backdated)) && !self.zones.is_timeless(stored)
    }

    fn written(&self, path: &Path, touch: &Touch, write: Write, now: &Found, zone: Zone) -> Role {
        let is_temporary = zone == Zone::Temporary;
        let is_built = zone == Zone::Product || !write.by_others;
        let is_random = write.exclusive && path.file_name().is_some_and(|name| looks_random(bytes_of(name)));
        if is_temporary
            && (touch.in_own_folder
                || is_built
                || is_random
                || (write.exclusive && touch.sight == Sight::Kind && *now == Found::Absent))
        {
            return Role::None;
        }
        let Some((state, content)) = self.state(path, now, Sight::Read) else {
            return Role::Unreadable;
        };
        if touch.in_own_folder || is_built || touch.sight == Sight::Nothing {
            let is_gone =
                state == State::Absent && (touch.in_own_folder || is_random || touch.before == Found::Absent);
            return if is_temporary || is_gone { Role::None } else { Role::Output(state) };
        }
        let is_as_before = match (&touch.before, now) {
            (Found::File(_), Found::File(_)) if touch.sight == Sight::Kind => true,
            (Found::File(was), Found::File(is)) => {
                was.mode == is.mode && touch.content.is_some() && touch.content == content
            }
            (Found::Directory(was), Found::Directory(is)) => was.mode == is.mode,
            (before, now) => before == now,
        };
        if is_as_before && !touch.disturbed { Role::Input(state, content) } else { Role::Changed }
    }

    /// `None` if it cannot be read.
    fn state(&self, path: &Path, found: &Found, sight: Sight) -> Option<(State, Option<Content>)> {
        let cache = self.setup.workspace.cache();
        Some(match found {
            Found::Hidden => (State::Denied, None),
            Found::Absent => (State::Absent, None),
            Found::Symlink(target) if sight > Sight::Kind => {
                (State::Symlink { target: target.as_bstr().into() }, Some(cache.content_of(target)))
            }
            Found::Directory(stamp) if sight > Sight::Kind => (State::Directory { mode: stamp.mode }, None),
            Found::File(stamp) if sight > Sight::Kind => match cache.content(path, stamp) {
                Ok(content) => {
                    (State::File { content: content.digest, mode: stamp.mode, modified: None }, Some(content))
                }
                // Nobody may run a program that they cannot read and have it count as seen.
                Err(error)
                    if error.kind() == std::io::ErrorKind::PermissionDenied && stamp.mode & 0o001 == 0 =>
                {
                    (State::Denied, None)
                }
                Err(_) => return None,
            },
            found => (State::Exists(found.kind()?), None),
        })
    }

    fn outputs_below(&self, folder: &Path) -> Vec<Input> {
        let output = |entry: walkdir::DirEntry| {
            let (stored, zone) = self.zone(entry.path(), false);
            let (state, _) = self.state(entry.path(), &Found::at(bytes_of(entry.path())), Sight::Read)?;
            matches!(zone, Zone::Plain | Zone::Product).then_some(Input { path: stored, state })
        };
        walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten().filter_map(output).collect()
    }

    fn pin(&self, pins: &mut Vec<Pin>, content: &Content, by: &StoredPath) {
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

    /// The error is an entry that came or went after the folder was listed.
    fn listing(&self, trace: &Trace, folder: &[u8], listed: &Listed) -> Result<Option<Listing>, StoredPath> {
        let path = as_path(folder);
        let (stored, zone) = self.zone(path, true);
        let now = read_entries(path).unwrap_or_default();
        let touch_of = |entry: &Entry| trace.touched.get(&[folder, b"/", &entry.name].concat());
        let write_of = |entry: &Entry| touch_of(entry)?.write;
        let is_written_into = || {
            let is_inside =
                |inner: &Vec<u8>| inner.rsplit_once_str("/").is_some_and(|(parent, _)| parent == folder);
            trace.touched.iter().any(|(inner, touch)| touch.write.is_some() && is_inside(inner))
        };
        let is_shared_scratch = zone == Zone::Scratch || path == self.setup.workspace.places().temp;
        if zone == Zone::Ignored || (is_shared_scratch && is_written_into()) {
            return Ok(None);
        }

        let filter = listed.strictly_by.is_empty().then(|| {
            let tidy = |names: &[BString]| BTreeSet::from_iter(names.iter().cloned()).into_iter().collect();
            let mut filter = listed.filter.clone();
            (filter.names, filter.below) = (tidy(&filter.names), tidy(&filter.below));
            filter
        });
        let (mut entries, mut created) = (Vec::new(), Vec::new());
        {
            let passes = filter.as_ref().map(|filter| passes(filter, path));
            let counts = |entry: &&Entry| passes.as_ref().is_none_or(|passes| passes(entry));
            let is_import_path = listed.only_by_plain_python
                && (path == self.setup.folder || now.iter().any(|entry| entry.name.ends_with(b".py")));
            for entry in now.iter().filter(counts) {
                let was_listed = listed.entries.binary_search(entry).is_ok();
                let inner =
                    || self.zone(&path.join(as_path(&entry.name)), entry.kind == EntryKind::Directory).1;
                match write_of(entry) {
                    Some(_)
                        if was_listed
                            && touch_of(entry).is_some_and(|touch| touch.before != Found::Absent) =>
                    {
                        entries.push(entry.clone())
                    }
                    // A test that finds a folder empty and then writes into it passes only once.
                    Some(write)
                        if was_listed
                            || !write.by_others
                            || is_import_path
                            || !matches!(inner(), Zone::Plain | Zone::Temporary) =>
                    {
                        created.push(entry.name.clone());
                    }
                    None if was_listed => entries.push(entry.clone()),
                    None if matches!(inner(), Zone::Scratch | Zone::Ignored) => {
                        created.push(entry.name.clone())
                    }
                    _ => return Err(stored.join(&entry.name)),
                }
            }
            let is_gone = |entry: &&Entry| now.binary_search(entry).is_err() && write_of(entry).is_none();
            if let Some(gone) = listed.entries.iter().filter(is_gone).find(counts) {
                return Err(stored.join(&gone.name));
            }
        }
        // A walk from the folder above covers one that holds nothing of interest, and it may go.
        let parent = folder.rsplit_once_str("/").and_then(|(parent, _)| trace.listed.get(parent));
        let is_covered = |filter: &Filter| {
            parent.is_some_and(|parent| {
                parent.strictly_by.is_empty()
                    && parent.filter.pruned == filter.pruned
                    && filter.below.iter().all(|name| parent.filter.below.contains(name))
                    && !is_pruned(filter, path)
            })
        };
        if entries.is_empty() && !listed.searched && filter.as_ref().is_some_and(is_covered) {
            return Ok(None);
        }
        Ok(Some(Listing { path: stored, entries, filter, created }))
    }
}
