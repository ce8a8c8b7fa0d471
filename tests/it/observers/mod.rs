//! The runtime observer, held against seccomp and against the bare command.

mod calls;
mod gaps;
mod projects;
mod selection;

use bstr::ByteSlice;
use click::{
    model::{
        Anchor, Condition, Entry, EntryKind, Input, LogEvent, Observation, Receipt, Signed, State, StoredPath,
    },
    store::Store,
    workspace::passes,
};

use crate::support::{Repo, toolbox};

fn project(files: &[(&str, &str)]) -> Repo {
    let mut repo = Repo::new(files);
    repo.prepend_path(toolbox::python313());
    repo.prepend_path(toolbox::node());
    repo.set("CLICK_OBSERVER", "runtime");
    repo
}

/// What a forced run's receipt says that the run saw. Nothing if it was not observed.
#[track_caller]
fn observe(repo: &Repo, argv: &[&str]) -> Option<Observation> {
    repo.ask_with(&["--force"], argv).exits(0);
    let store = Store::open(&repo.root);
    let LogEvent::Request(request) = store.log().next().unwrap().unwrap().1.event else {
        panic!("no request")
    };
    let receipt: Signed<Receipt> = store.get(request.groups[0].receipt.unwrap()).unwrap();
    Some(store.get::<Signed<Observation>>(*receipt.body.observations.first()?).unwrap().body)
}

/// Runs the command under each observer, and asserts that the runtime observer has no gap, and covers
/// all that seccomp saw in the workspace. Returns how many inputs that is.
#[track_caller]
fn assert_covered(repo: &mut Repo, argv: &[&str], reset: &str) -> usize {
    let [kernel, runtime] = ["on", "runtime"].map(|observer| {
        repo.set("CLICK_OBSERVER", observer);
        // A helper that has earlier results does some things in another order.
        repo.sh(&format!("rm -rf .click; {reset}"));
        observe(repo, argv).expect("the run was observed")
    });
    let is_runtimes = |it: &Observation| it.conditions.contains(&Condition::RuntimeObserver);
    assert!(!is_runtimes(&kernel) && is_runtimes(&runtime));
    assert_eq!((&kernel.gap, &runtime.gap), (&None, &None), "{argv:?}");

    let inside = |path: &StoredPath| path.anchor == Anchor::Workspace;
    let inputs: Vec<_> = kernel.inputs.iter().filter(|it| inside(&it.path)).collect();
    let mut missed: Vec<_> = inputs
        .iter()
        .filter(|input| !covers(repo, &runtime, input))
        .map(|it| format!("{} {:?}", it.path, it.state))
        .collect();
    for listing in kernel.listings.iter().filter(|it| inside(&it.path)) {
        let is_as_wide = |own: &&click::model::Listing| own.filter.is_none() || listing.filter.is_some();
        if !runtime.listings.iter().filter(is_as_wide).any(|own| own.path == listing.path) {
            missed.push(format!("the listing of {}", listing.path));
        }
    }
    let outputs = kernel.outputs.iter().filter(|it| inside(&it.path));
    let unbound =
        outputs.filter(|it| !runtime.outputs.iter().chain(&runtime.inputs).any(|own| own.path == it.path));
    missed.extend(unbound.map(|it| format!("the output {}", it.path)));
    assert!(missed.is_empty(), "under {argv:?} the runtime observer missed {missed:#?}");
    inputs.len()
}

/// Whether a change that would break the input breaks the observation too.
fn covers(repo: &Repo, runtime: &Observation, Input { path, state }: &Input) -> bool {
    let below = |inner: &StoredPath, outer: &StoredPath| {
        inner.anchor == outer.anchor
            && inner.path.strip_prefix(&**outer.path).is_some_and(|it| it.starts_with(b"/"))
    };
    let (folder, name) = path.path.rsplit_once_str("/").unwrap_or((b"", &path.path));
    let is_listed = runtime.listings.iter().any(|listing| {
        let (place, entry) =
            (repo.root.join(folder.to_path_lossy()), Entry { name: name.into(), kind: EntryKind::File });
        listing.path == StoredPath::in_workspace(folder)
            && listing.filter.as_ref().is_none_or(|filter| passes(filter, &place)(&entry))
    });
    let mut own = runtime.inputs.iter().chain(&runtime.outputs);
    match state {
        // Nothing can come to be below what is absent, or is a file.
        State::Absent => {
            let is_no_folder =
                |it: &State| !matches!(it, State::Directory { .. } | State::Exists(EntryKind::Directory));
            is_listed || own.any(|it| it.path == *path || (below(path, &it.path) && is_no_folder(&it.state)))
        }
        State::Exists(_) | State::Directory { .. } => {
            is_listed
                || own.any(|it| it.path == *path || (below(&it.path, path) && it.state != State::Absent))
        }
        // It was only stat-ed, which seccomp cannot tell from a resolver's asking whether it is a file.
        State::File { modified: Some(_), .. } => own.any(|it| it.path == *path),
        State::File { .. } => own.any(|it| it.path == *path && matches!(it.state, State::File { .. })),
        _ => own.any(|it| it.path == *path && it.state == *state),
    }
}
