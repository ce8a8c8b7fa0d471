//! A receipt with its observations, in words for `show` and the dashboard.

use std::{borrow::Cow, collections::HashSet};

use super::text::{self, command_line, count, some_of};
use crate::{
    model::{
        Anchor, CodeUse, EntryKind, ObjectId, Observation, PublicKey, Receipt, Signed, State, StoredPath,
        human_duration,
    },
    store::{ReadError, Store},
};

/// The order in which dependencies are listed: the most telling first.
const ROLES: &[&str] = &[
    "service", "read", "wrote", "removed", "stat", "listed", "link", "program", "folder", "exists", "denied",
    "absent",
];

/// Something that a run depended on or left behind.
#[derive(PartialEq)]
pub struct Dependency<'a> {
    /// One of [`ROLES`].
    pub role: &'static str,
    /// A program's name or an address takes the place of a path in the workspace.
    pub name: Cow<'a, StoredPath>,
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

    pub fn paths(&self) -> impl Iterator<Item = &StoredPath> {
        self.0.iter().flat_map(|part| &part.inputs).map(|input| &input.path)
    }

    /// Those in the workspace first, without duplicates.
    pub fn dependencies(&self) -> Vec<Dependency<'_>> {
        let code: Vec<_> = self.0.iter().flat_map(|part| &part.code).collect();
        let mut all: Vec<_> = self.0.iter().flat_map(|part| dependencies(part, &code)).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all.sort_by_cached_key(|one| (one.name.anchor, ROLES.iter().position(|role| *role == one.role)));
        all.dedup();
        all
    }

    fn summary(&self) -> String {
        if self.0.is_empty() {
            return "not observed, so any change in the workspace counts".to_owned();
        }
        let paths: HashSet<_> = self.paths().collect();
        let inside = paths.iter().filter(|path| path.anchor == Anchor::Workspace).count();
        let summary = format!("{}, {inside} in the workspace", count(paths.len(), "path"));
        match self.0.iter().find_map(|part| part.gap.as_ref()) {
            Some(gap) => format!("{summary}; incomplete: {gap}"),
            None => summary,
        }
    }
}

/// A receipt's header, as names and values. The values are outside text.
pub fn facts(
    signed: &Signed<Receipt>,
    observed: &Result<Observed, ReadError>,
    trusted: &[PublicKey],
) -> Vec<(&'static str, String)> {
    let receipt = &signed.body;
    let standing = match (signed.is_authentic(), trusted.contains(&signed.signer)) {
        (true, true) => "trusted",
        (true, false) => "not trusted",
        (false, _) => "the signature is not valid",
    };
    let commit = receipt.head.as_ref().map(|head| format!(", on commit {head:.10}")).unwrap_or_default();
    let mut facts = vec![
        ("Command", command_line(&receipt.check)),
        ("Files", some_of(&receipt.files, usize::MAX)),
        ("Agent", receipt.agent.clone()),
        ("Date", text::date(receipt.started)),
        ("Result", format!("{} in {}", text::outcome(receipt.exit), human_duration(receipt.duration_ms))),
        ("Summary", receipt.summary.clone()),
        ("Program", format!("{} ({})", receipt.executable.path, receipt.check.platform)),
        ("Tree", format!("{}{commit}", receipt.tree_after.short())),
        ("Inputs", observed.as_ref().map_or_else(ToString::to_string, Observed::summary)),
        ("Signer", format!("{} ({standing})", signed.signer)),
        ("Reuse", receipt.obstacle.as_ref().map(|cause| format!("never ({cause})")).unwrap_or_default()),
    ];
    facts.retain(|(_, value)| !value.is_empty());
    facts
}

fn dependencies<'a>(observation: &'a Observation, code: &[&CodeUse]) -> Vec<Dependency<'a>> {
    let mut all = Vec::new();
    let mut add = |role, name, note| all.push(Dependency { role, name, note });
    for input in &observation.inputs {
        let (role, note) = match &input.state {
            State::Absent => ("absent", None),
            State::Exists(EntryKind::Directory) | State::Directory { .. } => ("folder", None),
            State::Exists(_) => ("exists", None),
            State::Symlink { target } => ("link", Some(format!("to {target}"))),
            State::File { modified: Some(_), .. } => ("stat", None),
            State::File { .. } => {
                let code = code.iter().find(|code| code.path == input.path);
                ("read", code.map(|code| count(code.used.len(), "function") + " used"))
            }
            State::Denied => ("denied", None),
            State::Modified(_) => ("stat", None),
            State::Attributes(_) => ("stat", Some("its extended attributes".into())),
        };
        add(role, Cow::Borrowed(&input.path), note.unwrap_or_default());
    }
    for listing in &observation.listings {
        add("listed", Cow::Borrowed(&listing.path), count(listing.entries.len(), "name"));
    }
    for output in &observation.outputs {
        let role = if output.state == State::Absent { "removed" } else { "wrote" };
        add(role, Cow::Borrowed(&output.path), String::new());
    }
    for lookup in observation.lookups.iter().flatten() {
        let found = lookup.found.as_ref().map_or("not on PATH".to_owned(), StoredPath::to_string);
        add("program", Cow::Owned(StoredPath::in_workspace(lookup.name.clone())), found);
    }
    for address in &observation.services {
        add("service", Cow::Owned(StoredPath::in_workspace(address.as_str())), String::new());
    }
    all
}
