//! Sharing a runner's inputs out among its segments.

use bstr::ByteSlice;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    conclude::{Contacts, inputs_of, judge_all},
    found::{Found, Revealed, as_path},
    paths::{Judged, Role},
    segments::{LOADING, REDONE, Segment, SegmentId, Use},
    trace::Trace,
};
use crate::{
    model::{
        Anchor, Dependency, Detail, EntryKind, Filter, Input, Listing, Reason, State, StoredPath, bytes_of,
    },
    observe::{Share, Shares, Zone},
    workspace::passes,
};

/// The files that a helper follows by itself, by their keys.
pub struct Followed {
    pub sources: FxHashSet<Vec<u8>>,
    pub tests: FxHashSet<Vec<u8>>,
    /// Code of the project's runs while the runner loads, and may read a source as text.
    pub has_own_loader: bool,
}

pub fn shares(trace: &Trace, runner: u32, contacts: &Contacts, followed: &Followed) -> Shares {
    let mut users = FxHashMap::<&[u8], Vec<(u32, &Use)>>::default();
    for (number, segment) in trace.segments.of(runner) {
        segment.paths.iter().for_each(|(path, used)| users.entry(path).or_default().push((number, used)));
    }
    users.retain(|path, _| !trace.segments.is_scratch(runner, path));
    let mut judged = judge_all(trace);
    judged.retain(|one| users.contains_key(bytes_of(one.path).as_bytes()));
    judged.par_iter_mut().for_each(|one| {
        let is_written = users[bytes_of(one.path).as_bytes()].iter().any(|(_, used)| used.write.is_some());
        // To the runner, what a wrapper made before it started is a file like any other.
        if one.touch.write.is_some() && !is_written && !one.zone.keeps_no_output() {
            let state = trace.context.state(one.path, &Found::at(bytes_of(one.path)), Revealed::Read);
            one.role = state.map_or(Role::Unreadable, |(state, content)| Role::Input(state, content));
        }
    });

    let has_workers = trace.segments.of(runner).any(|(_, segment)| segment.is_apart);
    let mut shares = Shares::default();
    let mut pins = Vec::new();
    for one in &judged {
        let users = &users[bytes_of(one.path).as_bytes()];
        if let Role::Input(_, Some(content)) = &one.role {
            trace.context.pin(&mut pins, content, &one.stored);
        }
        share_path(&mut shares, trace, one, users, followed, has_workers);
        share_writes(&mut shares, one, users);
    }
    let reads_home =
        judged.iter().any(|one| one.stored.anchor == Anchor::Home && matches!(one.role, Role::Input(..)));
    pins.retain(|pin| pin.anchor != Anchor::Home || reads_home);
    pins.extend(trace.root_pin());
    shares.of(0).dependencies.extend(pins.into_iter().map(Dependency::Pin));
    // What a runner loads for itself is not in its workers' memory.
    for (number, segment) in trace.segments.of(runner).filter(|it| !has_workers || it.0 != REDONE) {
        share_rest(&mut shares, trace, SegmentId { runner, number }, segment, contacts);
    }
    shares.segments.retain(|_, share| *share != Share::default());
    shares
}

fn is_projects(stored: &StoredPath) -> bool {
    stored.anchor == Anchor::Workspace && !stored.is_installed()
}

fn share_path(
    shares: &mut Shares,
    trace: &Trace,
    one: &Judged,
    users: &[(u32, &Use)],
    followed: &Followed,
    has_workers: bool,
) {
    let key = bytes_of(one.path).as_bytes();
    let is_source = followed.sources.contains(key);
    let here = |state: &State| Input { path: one.stored.clone(), state: state.clone() };
    let whole: Vec<_> = match &one.role {
        Role::None => Vec::new(),
        Role::Input(..) => inputs_of(trace, one, true).map(Dependency::Path).collect(),
        Role::Output(state) => {
            let below = one
                .touch
                .write
                .is_some_and(|write| write.holds_unseen)
                .then(|| trace.context.outputs_below(one.path));
            [here(state)].into_iter().chain(below.unwrap_or_default()).map(Dependency::Output).collect()
        }
        Role::Changed => {
            vec![Dependency::Obstacle(Reason::ChangedDuringRun.about(Detail::path(&one.stored)))]
        }
        Role::Unreadable => {
            let detail = Detail::path(&one.stored).remarking("it could not be read");
            vec![Dependency::Obstacle(Reason::ObservationIncomplete.about(detail))]
        }
    };
    shares.files.insert(one.path.to_owned(), whole.first().cloned());
    // A library is loaded once, and a link followed once, for every test that comes after.
    let is_common = |used: &Use| match &one.role {
        Role::Input(State::Symlink { .. }, _) => true,
        Role::Input(..) => {
            used.by_runner
                && one.touch.write.is_none()
                && !is_projects(&one.stored)
                && one.zone != Zone::Temporary
        }
        _ => false,
    };
    if users.iter().any(|(number, used)| *number != REDONE && is_common(used)) && !is_source {
        return shares.of(0).dependencies.extend(whole);
    }
    let is_runners_own =
        users.iter().any(|(number, used)| matches!(*number, 0 | LOADING | REDONE) && used.write.is_some());
    for &(number, used) in users {
        // Start-up happens again in every run, with its reports, its logs and its looks at the test files.
        let is_redone = match number {
            0 => is_runners_own || (is_source && used.revealed < Revealed::Read),
            LOADING => {
                is_runners_own || (followed.tests.contains(key) && matches!(one.role, Role::Input(..)))
            }
            _ => false,
        };
        let most = match number {
            // The helper follows its text, but a test can name a module without running it, as a mock does.
            LOADING if is_source && !followed.has_own_loader => Revealed::Read,
            // A resolver stats a file to learn that it is one.
            LOADING => Revealed::Stat,
            _ => Revealed::Kind,
        };
        let only_kind = used.revealed <= most && used.write.is_none();
        let dependencies = &mut shares.of(number).dependencies;
        match &one.role {
            // A worker can look for a source that only another has loaded.
            _ if is_redone || (is_source && only_kind && !has_workers) => {}
            Role::Input(State::File { .. }, _) if only_kind && !used.by_import => {
                dependencies.push(Dependency::Path(here(&State::Exists(EntryKind::File))));
            }
            _ => dependencies.extend(whole.iter().cloned()),
        }
    }
}

/// What one segment leaves on disk ties it to the others that come there.
fn share_writes(shares: &mut Shares, one: &Judged, users: &[(u32, &Use)]) {
    /// Past this many writers of one path, each simply runs before every later test.
    const MOST_LINKED: usize = 16;
    let writers: Vec<_> = users.iter().filter(|(_, used)| used.left_changed()).collect();
    if one.zone == Zone::Cache {
        let rewriters = users.iter().filter(|(_, used)| used.write.is_some());
        rewriters.for_each(|(writer, _)| shares.of(*writer).writes_caches = true);
    }
    if writers.is_empty() || one.zone.keeps_no_output() {
        return;
    }
    let now = Found::at(bytes_of(one.path));
    for &&(writer, used) in &writers {
        let is_still_there = used.write.as_ref().is_some_and(|write| match (&write.after, &now) {
            (Found::Directory(_), Found::Directory(_)) => true,
            (after, now) => after == now,
        });
        shares.of(writer).writes_files = true;
        shares.of(writer).leaves_files |= !is_still_there || writers.len() > MOST_LINKED;
    }
    for &(number, _) in
        users.iter().filter(|(number, used)| *number != 0 && used.revealed > Revealed::Nothing)
    {
        let others = writers.iter().map(|(writer, _)| *writer).filter(|writer| *writer != number);
        shares.of(number).needs.extend(others.take(MOST_LINKED));
    }
}

fn share_rest(shares: &mut Shares, trace: &Trace, id: SegmentId, segment: &Segment, contacts: &Contacts) {
    let number = id.number;
    for folder in segment.listed.iter().filter(|folder| !trace.segments.is_scratch(id.runner, folder)) {
        let Some(listed) = trace.listed.get(folder) else { continue };
        let dependency = match trace.context.listing(trace, folder, listed) {
            Ok(listing) => listing.map(Dependency::Listing),
            Err(entry) => Some(Dependency::Obstacle(Reason::ChangedDuringRun.about(Detail::path(&entry)))),
        };
        let is_library = trace.context.zone(as_path(folder)).0.is_installed();
        shares.of(if is_library { 0 } else { number }).dependencies.extend(dependency);
    }
    let share = shares.of(number);
    for (folder, names) in &segment.sought {
        let (Some(listed), (path, zone)) = (trace.listed.get(folder), trace.context.zone(as_path(folder)))
        else {
            continue;
        };
        let filter = |names| Filter { names, ..Filter::default() };
        let all = filter(names.iter().cloned().collect());
        let mut found: Vec<_> =
            listed.entries.iter().filter(|entry| passes(&all, as_path(folder))(entry)).cloned().collect();
        let mut names = all.names;
        // The project's modules are followed one by one, so only a name that found none counts here.
        if is_projects(&path) {
            let stems: Vec<_> = found.drain(..).map(|entry| stem(&entry.name).to_vec()).collect();
            names.retain(|name| !stems.iter().any(|found| found == stem(name)));
        }
        if !zone.keeps_no_output() && zone != Zone::Temporary && !trace.is_own(folder) {
            let listing = Listing { path, entries: found, filter: Some(filter(names)), created: Vec::new() };
            share.dependencies.push(Dependency::Listing(listing));
        }
    }
    share
        .dependencies
        .extend(segment.addresses.intersection(&contacts.services).cloned().map(Dependency::Service));
    if segment.uses_sockets {
        share.dependencies.extend(contacts.conditions.iter().cloned().map(Dependency::Condition));
    }
    share.dependencies.extend(
        segment.gap.iter().map(|gap| Dependency::Obstacle(Reason::ObservationIncomplete.because(gap))),
    );
    if segment.doubted_folders.iter().any(|folder| !trace.segments.is_scratch(id.runner, folder)) {
        let cause =
            Reason::ObservationIncomplete.because("it shares a folder with a test that was not wholly seen");
        share.dependencies.push(Dependency::Obstacle(cause));
    }
    let uses_runs_server = segment.addresses.iter().any(|address| !contacts.services.contains(address));
    if segment.is_apart && uses_runs_server && (trace.segments.has_common_server || !segment.listens) {
        let cause = Reason::SharedState.because("it talks to a server that other test files can reach");
        share.dependencies.push(Dependency::Obstacle(cause));
    }
    share.starts_programs |= segment.starts_programs;
    share.needs.extend(&segment.inherits);
}

fn stem(name: &[u8]) -> &[u8] {
    name.split(|byte| *byte == b'.').next().unwrap_or_default()
}

/// The paths that this segment has left changed, outside caches.
pub fn left_by(trace: &Trace, id: SegmentId) -> Vec<StoredPath> {
    let paths = trace.segments.all.get(&id).into_iter().flat_map(|segment| &segment.paths);
    let left =
        paths.filter(|(_, used)| used.left_changed()).map(|(path, _)| trace.context.zone(as_path(path)));
    left.filter(|(_, zone)| !zone.keeps_no_output()).map(|(stored, _)| stored).collect()
}

/// The segments from `first` on that did more than read, or that came to a path which a test has written.
pub fn crossed(trace: &Trace, runner: u32, first: u32) -> Vec<u32> {
    let of_tests = || trace.segments.of(runner).filter(|(number, _)| (1..LOADING).contains(number));
    let written: FxHashSet<&[u8]> = of_tests()
        .flat_map(|(_, segment)| &segment.paths)
        .filter(|(path, used)| used.write.is_some() && !trace.context.is_scratch(as_path(path)))
        .map(|(path, _)| path.as_slice())
        .collect();
    let folders: FxHashSet<_> = written.iter().filter_map(|path| as_path(path).parent()).collect();
    let is_crossed = |segment: &Segment| {
        let acts = segment.starts_programs
            || segment.gap.is_some()
            || !segment.addresses.is_empty()
            || segment.listens;
        acts || segment.paths.keys().any(|path| written.contains(path.as_slice()))
            || segment.listed.iter().any(|folder| folders.contains(as_path(folder)))
    };
    of_tests()
        .filter(|(number, segment)| *number >= first && is_crossed(segment))
        .map(|(number, _)| number)
        .collect()
}
