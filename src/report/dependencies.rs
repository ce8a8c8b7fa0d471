//! What a run depended on or left behind, as rows for people.

use std::{borrow::Cow, collections::BTreeMap, fmt::Display};

use super::text::count;
use crate::model::{
    Condition, Dependency, EntryKind, Input, Listing, Lookup, Observation, Results, State, StoredPath,
};

/// The order in which rows are listed: the most telling first.
const ROLES: &[&str] = &[
    "never", "service", "socket", "read", "wrote", "removed", "stat", "listed", "link", "program", "folder",
    "exists", "denied", "absent", "fact", "env",
];

#[derive(PartialEq)]
pub struct Row<'a> {
    /// One of [`ROLES`].
    pub role: &'static str,
    /// What has no path, such as a program's name or an address, takes the place of one in the workspace.
    pub name: Cow<'a, StoredPath>,
    /// May be empty.
    pub note: String,
}

/// Those in the workspace first, without duplicates.
pub fn rows<'a>(observations: &'a [Observation], results: Option<&'a Results>) -> Vec<Row<'a>> {
    let code = observations.iter().flat_map(|part| &part.code);
    let functions = code.rev().map(|code| (&code.path, code.used.len())).collect();
    let mut all: Vec<_> = observations.iter().flat_map(|part| of_observation(part, &functions)).collect();
    all.extend(results.into_iter().flat_map(of_results));
    all.sort_by(|a, b| (&a.name, &a.note).cmp(&(&b.name, &b.note)));
    all.sort_by_cached_key(|one| (one.name.anchor, ROLES.iter().position(|role| *role == one.role)));
    all.dedup();
    all
}

/// How many functions were used of each source that does not count whole.
type Functions<'a> = BTreeMap<&'a StoredPath, usize>;

fn of_observation<'a>(observation: &'a Observation, functions: &Functions) -> Vec<Row<'a>> {
    let input = |input: &'a Input| match (Row::input(input), functions.get(&input.path)) {
        (Row { role: "read", .. }, Some(&used)) => Row::source(&input.path, used),
        (row, _) => row,
    };
    (observation.inputs.iter().map(input))
        .chain(observation.listings.iter().map(Row::listing))
        .chain(observation.outputs.iter().map(Row::output))
        .chain(observation.lookups.iter().flatten().map(Row::lookup))
        .chain(observation.services.iter().map(|address| Row::named("service", address, "")))
        .chain(observation.conditions.iter().map(Row::condition))
        .collect()
}

fn of_results(results: &Results) -> Vec<Row<'_>> {
    let (mut rows, mut functions) = (Vec::new(), Functions::new());
    for dependency in &results.dependencies {
        rows.push(match dependency {
            Dependency::Path(input) => Row::input(input),
            Dependency::Output(output) => Row::output(output),
            Dependency::Listing(listing) => Row::listing(listing),
            Dependency::Service(address) => Row::named("service", address, ""),
            Dependency::Condition(condition) => Row::condition(condition),
            Dependency::Variable(variable) => Row::named("env", &variable.name, ""),
            Dependency::NoVariable(name) => Row::named("env", name, "not set"),
            Dependency::Environment { variables, .. } => {
                Row::named("env", "all variables", format!("{} set", variables.len()))
            }
            Dependency::Fact { name, .. } => Row::named("fact", name, ""),
            Dependency::Obstacle(cause) => Row::named("never", cause, ""),
            Dependency::Outline { file, .. }
            | Dependency::Function { file, .. }
            | Dependency::Scope { file, .. } => {
                let is_function = matches!(dependency, Dependency::Function { .. });
                *functions.entry(&file.path).or_default() += usize::from(is_function);
                continue;
            }
            // The input that it comes from has a row.
            Dependency::Pin(_) => continue,
            // They only say which members of a scope count.
            Dependency::Mention(_) | Dependency::MentionOfAll(_) => continue,
        });
    }
    rows.extend(functions.into_iter().map(|(path, used)| Row::source(path, used)));
    rows
}

impl<'a> Row<'a> {
    fn at(role: &'static str, path: &'a StoredPath, note: impl Into<String>) -> Self {
        Self { role, name: Cow::Borrowed(path), note: note.into() }
    }

    fn named(role: &'static str, name: impl Display, note: impl Into<String>) -> Self {
        Self { role, name: Cow::Owned(StoredPath::in_workspace(name.to_string())), note: note.into() }
    }

    fn input(Input { path, state }: &'a Input) -> Self {
        match state {
            State::Absent => Self::at("absent", path, ""),
            State::Exists(EntryKind::Directory) | State::Directory { .. } => Self::at("folder", path, ""),
            State::Exists(_) => Self::at("exists", path, ""),
            State::Symlink { target } => Self::at("link", path, format!("to {target}")),
            State::File { modified: Some(_), .. } | State::Modified(_) => Self::at("stat", path, ""),
            State::File { .. } => Self::at("read", path, ""),
            State::Denied => Self::at("denied", path, ""),
            State::Attributes(_) => Self::at("stat", path, "its extended attributes"),
        }
    }

    fn source(path: &'a StoredPath, functions: usize) -> Self {
        Self::at("read", path, count(functions, "function") + " used")
    }

    fn listing(listing: &'a Listing) -> Self {
        Self::at("listed", &listing.path, count(listing.entries.len(), "name"))
    }

    fn output(output: &'a Input) -> Self {
        Self::at(if output.state == State::Absent { "removed" } else { "wrote" }, &output.path, "")
    }

    fn lookup(lookup: &Lookup) -> Self {
        let found = lookup.found.as_ref().map_or("not on PATH".to_owned(), StoredPath::to_string);
        Self::named("program", &lookup.name, found)
    }

    fn condition(condition: &Condition) -> Self {
        match condition {
            Condition::Sockets => Self::named("socket", "any", "was allowed"),
            Condition::RuntimeObserver => Self::named("observer", "runtime", ""),
            Condition::Bind { address, was_free, .. } => {
                Self::named("socket", address, if *was_free { "was free" } else { "was taken" })
            }
        }
    }
}
