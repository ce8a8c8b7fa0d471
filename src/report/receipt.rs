//! A receipt with its observations, in words for `show` and the dashboard.

use std::collections::BTreeSet;

use super::text::count;
use crate::{
    model::{Anchor, EntryKind, Input, ObjectId, Observation, Receipt, Signed, State, StoredPath},
    store::{ReadError, Store},
};

/// Something that a run depended on or left behind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    /// Sorts the workspace before the home folder and the system.
    pub anchor: Anchor,
    pub name: String,
    /// What the run did with it: `read`, `absent`, `listed` and so on.
    pub role: &'static str,
    /// May be empty.
    pub note: String,
}

/// A receipt's observations, taken together.
pub struct Observed(Vec<Observation>);

impl Observed {
    pub fn load(store: &Store, receipt: &Receipt) -> Result<Self, ReadError> {
        let load = |id: &ObjectId| store.get::<Signed<Observation>>(*id).map(|signed| signed.body);
        receipt.observations.iter().map(load).collect::<Result<_, _>>().map(Self)
    }

    /// Whether the run's result could hang on this path.
    pub fn includes(&self, path: &StoredPath) -> bool {
        self.0.iter().flat_map(|part| &part.inputs).any(|input| input.path == *path)
    }

    /// Sorted, without duplicates.
    pub fn dependencies(&self) -> BTreeSet<Dependency> {
        self.0.iter().flat_map(dependencies).collect()
    }

    /// As in "812 paths, 14 of them in the workspace".
    pub fn summary(&self) -> String {
        if self.0.is_empty() {
            return "not observed, so the receipt holds only for the same workspace".to_owned();
        }
        let paths: BTreeSet<_> =
            self.0.iter().flat_map(|part| &part.inputs).map(|input| &input.path).collect();
        let inside = paths.iter().filter(|path| path.anchor == Anchor::Workspace).count();
        let summary = format!("{}, {inside} in the workspace", count(paths.len(), "path"));
        match self.0.iter().find_map(|part| part.gap.as_ref()) {
            Some(gap) => format!("{summary}; incomplete: {gap}"),
            None => summary,
        }
    }
}

/// [`Observed::summary`], or why there is none.
pub fn inputs_summary(observed: &Result<Observed, ReadError>) -> String {
    observed.as_ref().map_or_else(|error| format!("cannot be read: {error}"), Observed::summary)
}

pub fn dependencies(observation: &Observation) -> Vec<Dependency> {
    let at = |path: &StoredPath, role, note| Dependency {
        anchor: path.anchor,
        name: path.to_string(),
        role,
        note,
    };
    let named = |name, role, note| Dependency { anchor: Anchor::Workspace, name, role, note };
    let input = |Input { path, state }: &Input| match state {
        State::Absent => at(path, "absent", String::new()),
        State::Exists(EntryKind::Directory) | State::Directory { .. } => at(path, "folder", String::new()),
        State::Exists(_) => at(path, "exists", String::new()),
        State::Symlink { target } => at(path, "link", format!("to {target}")),
        State::File { .. } => {
            let code = observation.code.iter().find(|code| code.path == *path);
            at(
                path,
                "read",
                code.map(|code| count(code.used.len(), "function") + " used").unwrap_or_default(),
            )
        }
    };
    let mut all: Vec<_> = observation.inputs.iter().map(input).collect();
    for listing in &observation.listings {
        all.push(at(&listing.path, "listed", count(listing.entries.len(), "name")));
    }
    for output in &observation.outputs {
        let role = if output.state == State::Absent { "removed" } else { "wrote" };
        all.push(at(&output.path, role, String::new()));
    }
    for lookup in observation.lookups.iter().flatten() {
        let found = lookup.found.as_ref().map_or("not on PATH".to_owned(), StoredPath::to_string);
        all.push(named(lookup.name.to_string(), "program", found));
    }
    all.extend(observation.services.iter().map(|address| named(address.clone(), "service", String::new())));
    all
}
