//! From a finished trace to inputs and outputs, by holding it against the disk.

use std::collections::BTreeSet;

use bstr::BString;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{
    found::{Found, as_path, key_of, split_root},
    paths::{Judged, Role},
    trace::Trace,
};
use crate::{
    model::{Anchor, Condition, Input, Lookup, Observation, State},
    observe::{Findings, Zone},
    workspace::attributes_of,
};

/// What a run did with sockets.
pub struct Contacts {
    /// The addresses that it contacted and did not itself bind.
    pub services: BTreeSet<String>,
    pub conditions: Vec<Condition>,
}

pub fn findings(trace: &Trace, contacts: Contacts, survivor: Option<String>) -> Findings {
    let judged = judge_all(trace);
    let has_timed_file = judged.iter().any(|one| {
        one.stored.anchor == Anchor::Workspace
            && matches!(one.role, Role::Input(State::File { modified: Some(_), .. }, _))
    });
    let (mut observation, mut changed, mut unreadable) = (Observation::default(), None, None);
    for one @ Judged { path, stored, touch, role, .. } in &judged {
        match role {
            Role::None => {}
            Role::Changed => changed = changed.or(Some(stored.clone())),
            Role::Unreadable => unreadable = Some(format!("{stored} could not be read")),
            Role::Input(_, content) => {
                observation.inputs.extend(inputs_of(trace, one, has_timed_file));
                content.iter().for_each(|content| trace.context.pin(&mut observation.pins, content, stored));
            }
            Role::Output(state) => {
                observation.outputs.push(Input { path: stored.clone(), state: state.clone() });
                if touch.write.is_some_and(|write| write.holds_unseen) {
                    observation.outputs.extend(trace.context.outputs_below(path));
                }
            }
        }
    }
    for (folder, listed) in &trace.listed {
        match trace.context.listing(trace, folder, listed) {
            Ok(listing) => observation.listings.extend(listing),
            Err(entry) => changed = changed.or(Some(entry)),
        }
    }
    observation.listings.sort_by(|a, b| a.path.cmp(&b.path));
    if !observation.inputs.iter().any(|input| input.path.anchor == Anchor::Home) {
        observation.pins.retain(|pin| pin.anchor != Anchor::Home);
    }
    observation.pins.extend(trace.root_pin());
    observation.lookups = lookups(trace);
    observation.services = contacts.services.into_iter().collect();
    observation.conditions = contacts.conditions;
    let outlived = survivor.map(|survivor| format!("{survivor} outlived the run"));
    let unstarted = trace.executed.is_empty().then(|| "the command's own start was not seen".to_owned());
    observation.gap = trace.gap.clone().or(outlived.clone()).or(unstarted).or(unreadable);
    Findings {
        observation,
        outlived,
        changed_during_run: changed,
        stdin: Some(trace.stdin),
        read_inherited: trace.read_inherited,
        disturbance: trace.disturbance.clone(),
        delay: <_>::default(),
    }
}

/// Sorted by their stored paths.
pub(super) fn judge_all(trace: &Trace) -> Vec<Judged<'_>> {
    let mut judged: Vec<_> = trace.touched.par_iter().map(|(path, touch)| trace.judge(path, touch)).collect();
    judged.sort_unstable_by(|a, b| a.stored.cmp(&b.stored));
    excuse_ways_to_caches(&mut judged);
    judged
}

/// An input's state, and its time or attributes where those were read too.
pub(super) fn inputs_of(trace: &Trace, one: &Judged, has_timed_file: bool) -> impl Iterator<Item = Input> {
    let own = if let Role::Input(state, _) = &one.role { Some(state.clone()) } else { None };
    let time = trace.time_of_folder(one, has_timed_file).map(State::Modified);
    let has_attributes = one.touch.attributes_read && one.touch.before != Found::Absent;
    let attributes = has_attributes.then(|| State::Attributes(attributes_of(one.path)));
    [own, time, attributes].into_iter().flatten().map(|state| Input { path: one.stored.clone(), state })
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

/// `PATH` counts by its text where a run went through a folder on it name by name, or one is relative.
fn lookups(trace: &Trace) -> Option<Vec<Lookup>> {
    let is_opaque = |folder: &Vec<u8>| {
        let real = std::fs::canonicalize(as_path(folder)).unwrap_or_default();
        let listed = trace.listed.get(&*key_of(&real));
        split_root(folder).is_none()
            || listed.is_some_and(|listed| !listed.strictly_by.is_empty() && !listed.only_by_plain_python)
    };
    let lookup =
        |name: &BString| Lookup { name: name.clone(), found: trace.context.setup.workspace.lookup(name) };
    (!trace.context.path_folders.iter().any(is_opaque)).then(|| trace.looked_up.iter().map(lookup).collect())
}
