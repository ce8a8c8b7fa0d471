//! Which held tests the tests that ran give reason to run after all.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    present::{Present, source_of},
    protocol::{Concern, Reach, entry},
    sources::Sources,
};
use crate::{
    model::{Dependency, Detail, Input, Places, Reason, StoredPath},
    observe::Question,
    reuse::selection::Selection,
};

/// Takes them out of the selection, and returns their positions.
pub fn reach(
    selection: &mut Selection,
    present: &Present,
    asked: &Reach,
    question: &Question,
    sources: &Sources,
    places: &Places,
    is_unordered: bool,
) -> anyhow::Result<Vec<u32>> {
    let were_held: Vec<_> = selection.held().map(|(position, _)| position).collect();
    let paths: Vec<_> = asked
        .sources
        .iter()
        .map(|path| places.store(&dunce::canonicalize(path).unwrap_or_else(|_| path.clone())))
        .collect();
    let files: Vec<_> = paths.iter().map(|path| sources.present(path)).collect();
    sources.describe(files.iter().flatten());
    for concern in &asked.concerns {
        let is_on_its_side = |position: &usize| match concern.later {
            true => *position >= concern.position as usize,
            false => *position < concern.position as usize,
        };
        if !selection.held().any(|(position, _)| is_on_its_side(&position)) {
            continue;
        }
        let sought = Sought::of(concern, &paths, &files, sources)?;
        let reached = match concern.everything {
            true => were_held.clone(),
            false if !concern.tests.is_empty() => concern.tests.iter().map(|&it| it as usize).collect(),
            false => selection.dependents(|dependency| sought.matches(dependency)),
        };
        let knows = |it: &Dependency| matches!(it, Dependency::Fact { name, .. } if Some(name) == concern.unless.as_ref());
        let aware: FxHashSet<_> = concern.unless.iter().flat_map(|_| selection.dependents(knows)).collect();
        let cause = Arc::new(Reason::SharedState.because(&concern.why));
        for position in
            reached.into_iter().filter(is_on_its_side).filter(|position| !aware.contains(position))
        {
            selection.demand(position, &cause);
        }
    }
    let is_unordered = is_unordered && !asked.keeps_order;
    reach_through_files(selection, asked, question, is_unordered);
    reach_unseen(selection, asked, question, present, is_unordered);
    selection.settle();
    Ok(were_held
        .into_iter()
        .filter(|&position| selection.source(position).is_none())
        .map(|it| it as u32)
        .collect())
}

#[derive(Default)]
struct Sought<'a> {
    sources: FxHashSet<&'a StoredPath>,
    functions: FxHashMap<&'a StoredPath, FxHashSet<String>>,
    facts: FxHashSet<&'a str>,
    mentions: FxHashSet<&'a str>,
}

impl<'a> Sought<'a> {
    fn of(
        concern: &'a Concern,
        paths: &'a [StoredPath],
        files: &[Option<Input>],
        sources: &Sources,
    ) -> anyhow::Result<Self> {
        let mut sought = Self::default();
        sought.facts.extend(concern.facts.iter().map(String::as_str));
        sought.mentions.extend(concern.mentions.iter().map(String::as_str));
        for &source in &concern.sources {
            sought.sources.insert(entry(paths, source)?);
        }
        for &(source, line) in &concern.code {
            let path = entry(paths, source)?;
            match files[source as usize].as_ref().and_then(|file| sources.recall(file)?) {
                Some(definitions) => {
                    sought
                        .functions
                        .entry(path)
                        .or_default()
                        .extend(definitions.functions_around(line).map(|it| it.name));
                }
                None => _ = sought.sources.insert(path),
            }
        }
        Ok(sought)
    }

    fn matches(&self, dependency: &Dependency) -> bool {
        match dependency {
            Dependency::Fact { name, .. } => self.facts.contains(name.as_str()),
            Dependency::Mention(name) => {
                name.split('@').next().is_some_and(|name| self.mentions.contains(name))
            }
            Dependency::MentionOfAll(_) => !self.mentions.is_empty(),
            // Where a source counts whole, any of its functions may have run.
            Dependency::Path(file) => {
                self.sources.contains(&file.path) || self.functions.contains_key(&file.path)
            }
            Dependency::Function { file, function }
                if self.functions.get(&file.path).is_some_and(|names| names.contains(&function.name)) =>
            {
                true
            }
            other => source_of(other).is_some_and(|file| self.sources.contains(&file.path)),
        }
    }
}

/// A file that a test has left changed reaches the later tests that looked at it or at its folder.
fn reach_through_files(selection: &mut Selection, asked: &Reach, question: &Question, is_unordered: bool) {
    for (position, segments) in &asked.ran {
        let left: FxHashSet<_> = segments.iter().flat_map(|&segment| question.left_by(segment)).collect();
        if left.is_empty() {
            continue;
        }
        let touched = |dependency: &Dependency| match dependency {
            Dependency::Path(input) | Dependency::Output(input) => left.get(&input.path),
            Dependency::Listing(listing) if listing.filter.is_none() => {
                left.iter().find(|path| is_in(path, &listing.path))
            }
            other => left.get(&source_of(other)?.path),
        };
        let Some(first) = selection.records().flat_map(|past| &past.results.dependencies).find_map(touched)
        else {
            continue;
        };
        let cause = Arc::new(Reason::SharedState.about(Detail::path(first).remarking(if is_unordered {
            "another test writes it"
        } else {
            "an earlier test writes it"
        })));
        for reached in selection.dependents(|dependency| touched(dependency).is_some()) {
            if is_unordered || reached > *position as usize {
                selection.demand(reached, &cause);
            }
        }
    }
}

/// What a test has written in a gap shows only on the disk.
fn reach_unseen(
    selection: &mut Selection,
    asked: &Reach,
    question: &Question,
    present: &Present,
    is_unordered: bool,
) {
    let has_gap = |segments: &[u32]| segments.iter().any(|&segment| question.has_gap(segment));
    let unseen =
        asked.ran.iter().filter(|(_, segments)| has_gap(segments)).map(|(position, _)| *position as usize);
    let Some(first) = unseen.min().filter(|_| selection.held().next().is_some()) else { return };
    let cause =
        Arc::new(Reason::SharedState.because("a test that was not wholly seen has changed its input"));
    for reached in selection.dependents(|dependency| present.changed_meanwhile(dependency).is_some()) {
        if is_unordered || reached > first {
            selection.demand(reached, &cause);
        }
    }
}

fn is_in(path: &StoredPath, folder: &StoredPath) -> bool {
    path.path.rsplit(|byte| *byte == b'/').next().is_some_and(|name| folder.join(name) == *path)
}
