//! Choosing the tests that some changes are likely to break.
//!
//! This is a guess, never a proof: what it leaves out is skipped, not passed. Whenever a change
//! cannot be traced to tests through imports, it asks for the whole suite.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use bstr::{BStr, BString, ByteSlice};

use super::{
    Graph,
    roles::{self, SetupFiles},
};
use crate::workspace::Snapshot;

#[derive(Debug, PartialEq, Eq)]
pub struct Affected {
    /// Never empty.
    pub tests: BTreeSet<BString>,
    /// How many more lead to a change, but through too many imports to fit the limit.
    pub too_distant: usize,
}

/// The tests on the first `depth` levels, and on each further one while they number at most
/// `limit`. Level 1 imports a changed file, level 2 imports a file that does, and so on. All paths
/// are from the workspace's root. An error says why the whole suite should run.
pub fn affected_tests(
    root: &Path,
    snapshot: &Snapshot,
    changed: &[BString],
    tests: &[BString],
    depth: u32,
    limit: u32,
) -> Result<Affected, String> {
    if changed.is_empty() {
        return Err("nothing is uncommitted".into());
    }
    if let Some(config) = changed.iter().find(|path| roles::is_configuration(path.as_bstr())) {
        return Err(format!("{config} changed"));
    }
    let files: BTreeSet<BString> = snapshot.files().into_iter().map(|(path, _)| path).collect();
    let deleted: Vec<BString> = changed.iter().filter(|path| !files.contains(*path)).cloned().collect();
    let suite = Suite {
        graph: Graph::build(root, snapshot, &deleted),
        tests: tests.iter().map(|test| test.as_bstr()).collect(),
        setup: SetupFiles::named_in(root, files.iter().map(|file| file.as_bstr())),
    };

    let mut levels = BTreeMap::new();
    for change in changed {
        let found = suite.tests_of(change.as_bstr())?;
        let is_harmless = roles::is_documentation(change.as_bstr())
            || (deleted.contains(change) && is_named_as_test(change));
        if found.is_empty() && !is_harmless {
            return Err(format!("no test is known to import {change}"));
        }
        keep_lowest(&mut levels, found);
    }
    if levels.is_empty() {
        return Err("no test imports what changed".into());
    }
    let unsure = suite.graph.levels(suite.graph.opaque().iter().map(|file| (file.as_bstr(), 1)));
    keep_lowest(&mut levels, unsure.into_iter().filter(|(file, _)| suite.tests.contains(file)));
    select(&levels, depth, limit as usize)
}

struct Suite<'a> {
    graph: Graph,
    tests: BTreeSet<&'a BStr>,
    setup: SetupFiles,
}

impl<'a> Suite<'a> {
    /// The tests that lead to one change, with their levels.
    fn tests_of(&'a self, change: &'a BStr) -> Result<Vec<(&'a BStr, u32)>, String> {
        if let Some(owner) = roles::owner_of_snapshot(change) {
            return Ok(self.tests.get(owner.as_bstr()).map(|test| (*test, 0)).into_iter().collect());
        }
        let mut found = Vec::new();
        for (file, level) in self.graph.levels([(change, 0)]) {
            if self.tests.contains(file) {
                found.push((file, level));
            } else if roles::is_configuration(file)
                || roles::is_manual_mock(file)
                || self.setup.contains(file)
            {
                return Err(match file == change {
                    true => format!("{file} changed, and any test may load it"),
                    false => format!("{change} is imported by {file}, which any test may load"),
                });
            }
        }
        // A test may run its subject without importing it.
        found.extend(self.tests.iter().filter(|test| roles::is_test_of(test, change)).map(|test| (*test, 1)));
        Ok(found)
    }
}

fn is_named_as_test(path: &BString) -> bool {
    let name = super::paths::name(path);
    name.contains_str(".test.") || name.contains_str(".spec.")
}

fn keep_lowest<'a>(levels: &mut BTreeMap<&'a BStr, u32>, found: impl IntoIterator<Item = (&'a BStr, u32)>) {
    for (test, level) in found {
        levels.entry(test).and_modify(|known| *known = level.min(*known)).or_insert(level);
    }
}

fn select(levels: &BTreeMap<&BStr, u32>, depth: u32, limit: usize) -> Result<Affected, String> {
    let up_to = |last: u32| levels.iter().filter(move |(_, level)| **level <= last).map(|(test, _)| *test);
    // With no test within `depth`, the nearest level that has one stands in for it.
    let required = depth.max(levels.values().copied().min().unwrap_or(0));
    let count = up_to(required).count();
    if count > limit {
        return Err(format!("the changes reach {count} test files, over the limit of {limit}"));
    }
    let deeper: BTreeSet<u32> = levels.values().copied().filter(|level| *level > required).collect();
    let last =
        deeper.into_iter().take_while(|level| up_to(*level).count() <= limit).last().unwrap_or(required);
    let tests: BTreeSet<BString> = up_to(last).map(BString::from).collect();
    Ok(Affected { too_distant: levels.len() - tests.len(), tests })
}
