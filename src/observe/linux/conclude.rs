//! From a finished trace to inputs and outputs, by holding it against the disk.

mod listings;
mod paths;

use std::path::Path;

use bstr::{BString, ByteSlice};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::paths::{Judged, Role};
use super::trace::{Context, Found, Sight, Touch, Trace, as_path};
use crate::{
    model::{Anchor, Digest, Input, Lookup, Observation, Pin, State, StoredPath, bytes_of},
    observe::{Findings, Footprint, Import, Zone},
    workspace::{Content, attributes_of},
};

pub fn findings(mut trace: Trace, survivors: &[String]) -> Findings {
    let context = trace.context.clone();
    if let Some(survivor) = survivors.first() {
        trace.note_gap(format!("{survivor} outlived the run"));
    }
    if trace.executed.is_empty() {
        trace.note_gap("the command's own start was not seen");
    }
    let judged = trace.touched.par_iter().map(|(path, touch)| trace.judge(path, touch));
    let mut judged: Vec<_> = judged.collect();
    judged.sort_unstable_by(|a, b| a.stored.cmp(&b.stored));
    excuse_ways_to_caches(&mut judged);

    let Sorted { mut inherited, mut own, mut changed, imports } = Sorted::of(&trace, &judged);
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
    if trace.needs_this_root {
        let root = Content { digest: Digest::of(b""), names_workspace: true, names_home: false };
        context.pin(&mut own.pins, &root, &StoredPath::in_workspace(""));
    }
    own.conditions = trace.network.conditions();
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
        disturbance: trace.disturbance.clone(),
        imports,
    }
}

/// A folder that was made only to hold a tool's cache, such as `~/.cache`, is part of that cache.
fn excuse_ways_to_caches(judged: &mut [Judged]) {
    let is_folder = |one: &Judged| one.path.is_dir();
    let above = |is_cache: bool| -> FxHashSet<_> {
        let written = judged.iter().filter(|one| one.touch.write.is_some());
        let such =
            written.filter(|one| one.zone.keeps_no_output() == is_cache && (is_cache || !is_folder(one)));
        such.flat_map(|one| one.path.ancestors().skip(1)).collect()
    };
    let (above_caches, above_others) = (above(true), above(false));
    for one in judged.iter_mut().filter(|one| one.touch.before == Found::Absent && one.touch.write.is_some())
    {
        if above_caches.contains(one.path) && !above_others.contains(one.path) {
            (one.zone, one.role) = (Zone::Cache, Role::None);
        }
    }
}

/// The judged paths, each where it belongs.
#[derive(Default)]
struct Sorted {
    inherited: Observation,
    own: Observation,
    changed: Option<StoredPath>,
    imports: Vec<Import>,
}

impl Sorted {
    fn of(trace: &Trace, judged: &[Judged]) -> Self {
        let mut sorted = Self::default();
        let has_timed_file = judged.iter().any(|one| {
            one.stored.anchor == Anchor::Workspace
                && matches!(one.role, Role::Input(State::File { modified: Some(_), .. }, _))
        });
        for one @ Judged { path, stored, touch, role, .. } in judged {
            match role {
                Role::None => {}
                Role::Changed => sorted.changed = sorted.changed.or(Some(stored.clone())),
                Role::Unreadable => sorted.own.gap = Some(format!("{stored} could not be read")),
                Role::Input(state, content) => {
                    sorted.add_input(one, state.clone());
                    if let Some(time) = trace.time_of_folder(one, has_timed_file) {
                        sorted.add_input(one, State::Modified(time));
                    }
                    if touch.attributes_read && touch.before != Found::Absent {
                        sorted.add_input(one, State::Attributes(attributes_of(path)));
                    }
                    content
                        .iter()
                        .for_each(|content| trace.context.pin(&mut sorted.own.pins, content, stored));
                    sorted.imports.extend(as_import(trace, one, state));
                }
                Role::Output(state) => {
                    sorted.own.outputs.push(Input { path: stored.clone(), state: state.clone() });
                    if touch.write.is_some_and(|write| write.holds_unseen) {
                        sorted.own.outputs.extend(trace.context.outputs_below(path));
                    }
                }
            }
        }
        sorted
    }

    fn add_input(&mut self, Judged { stored, touch, .. }: &Judged, state: State) {
        let inputs = if touch.inherited { &mut self.inherited.inputs } else { &mut self.own.inputs };
        inputs.push(Input { path: stored.clone(), state });
    }
}

fn as_import(trace: &Trace, Judged { path, stored, touch, .. }: &Judged, state: &State) -> Option<Import> {
    let State::File { content, modified: None, .. } = state else { return None };
    (touch.imported && !touch.seen_otherwise && touch.write.is_none()).then(|| Import {
        path: path.to_path_buf(),
        stored: stored.clone(),
        content: *content,
        started: trace.recording.started.get(bytes_of(path).as_bytes()).cloned().unwrap_or_default(),
    })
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
            let made = trace.touched.get(bytes_of(folder).as_bytes()).filter(|touch| !touch.inherited);
            made.and_then(|touch| touch.write).is_some_and(|write| write.is_random)
        };
        one.zone.keeps_no_output() || one.path.ancestors().any(is_random)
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
        passing: counted()
            .filter(|one| {
                one.touch.write.is_some() && one.touch.before == Found::Absent && !one.path.exists()
            })
            .map(|one| one.path.to_owned())
            .collect(),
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
    pub fn zone(&self, path: &Path) -> (StoredPath, Zone) {
        let places = self.setup.workspace.places();
        let stored = places.store(path);
        let zone = self.zones.of(places, path, &stored);
        (stored, zone)
    }

    pub fn is_scratch(&self, folder: &Path) -> bool {
        self.zone(folder).1.keeps_no_output()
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
}
