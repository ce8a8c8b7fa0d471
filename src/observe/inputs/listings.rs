//! What a listed folder comes to.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};

use super::{
    found::{Found, as_path},
    trace::{Actor, Context, Listed, Touch, Trace},
};
use crate::{
    model::{Entry, Filter, Listing, StoredPath},
    observe::Zone,
    workspace::{KNOWN_CACHES, is_known_cache, is_pruned, passes, read_entries},
};

impl Context {
    /// The error is an entry that came or went after the folder was listed.
    pub(super) fn listing(
        &self,
        trace: &Trace,
        folder: &[u8],
        listed: &Listed,
    ) -> Result<Option<Listing>, StoredPath> {
        let path = as_path(folder);
        let (stored, zone) = self.zone(path);
        let is_written_into = || {
            let is_inside =
                |inner: &Vec<u8>| inner.rsplit_once_str("/").is_some_and(|(parent, _)| parent == folder);
            trace.touched.iter().any(|(inner, touch)| touch.write.is_some() && is_inside(inner))
        };
        let is_shared_scratch = zone.keeps_no_output() || path == self.setup.workspace.places().temp;
        let was_made = |touch: &Touch| touch.before == Found::Absent && touch.write.is_some();
        let came_and_went = trace.touched.get(folder).is_some_and(was_made) && !path.exists();
        if zone == Zone::Ignored || came_and_went || (is_shared_scratch && is_written_into()) {
            return Ok(None);
        }

        let filter = listed.strictly_by.is_empty().then(|| {
            let tidy = |names: &[BString]| BTreeSet::from_iter(names.iter().cloned()).into_iter().collect();
            let mut filter = listed.filter.clone();
            (filter.names, filter.below) = (tidy(&filter.names), tidy(&filter.below));
            filter
        });
        let (entries, created) = self
            .found_and_created(trace, folder, listed, filter.as_ref())
            .map_err(|name| stored.join(&name))?;
        let is_covered = |filter: &Filter| is_covered_by_walk(trace, folder, filter);
        if entries.is_empty() && !listed.searched && filter.as_ref().is_some_and(is_covered) {
            return Ok(None);
        }
        Ok(Some(Listing { path: stored, entries, filter, created }))
    }

    /// The entries that count: those that the run found, and those that it made. The error names one
    /// that is neither, or has gone.
    fn found_and_created(
        &self,
        trace: &Trace,
        folder: &[u8],
        listed: &Listed,
        filter: Option<&Filter>,
    ) -> Result<(Vec<Entry>, Vec<BString>), BString> {
        let path = as_path(folder);
        let now = read_entries(path).unwrap_or_default();
        let touch_of = |entry: &Entry| trace.touched.get(&[folder, b"/", &entry.name].concat());
        let write_of = |entry: &Entry| touch_of(entry)?.write;
        let passes = filter.map(|filter| passes(filter, path));
        let is_import_path = filter.is_none()
            && listed.only_by_plain_python
            && (path == self.setup.folder || now.iter().any(|entry| entry.name.ends_with(b".py")));
        let counts = |entry: &&Entry| {
            passes.as_ref().is_none_or(|passes| passes(entry))
                && !(is_import_path && is_known_cache(&entry.name))
        };
        let (mut found, mut created) = (Vec::new(), Vec::new());
        created.extend(KNOWN_CACHES.iter().filter(|_| is_import_path).map(|name| BString::from(*name)));
        for entry in now.iter().filter(counts) {
            let was_there = listed.entries.binary_search(entry).is_ok()
                && touch_of(entry).is_none_or(|touch| touch.write.is_none() || touch.before != Found::Absent);
            let was_listed =
                listed.later_entries.as_ref().unwrap_or(&listed.entries).binary_search(entry).is_ok();
            // Code that lists a folder of modules and then imports them meets their bytecode next time.
            let is_tools_own = || {
                entry.name != "__pycache__"
                    && !matches!(self.zone(&path.join(as_path(&entry.name))).1, Zone::Plain | Zone::Temporary)
            };
            let is_own = || match write_of(entry) {
                // A test that finds a folder empty and then writes into it passes only once.
                Some(write) => {
                    was_listed
                        || write.by == Actor::Builder
                        || is_import_path
                        || (write.by != Actor::Test && is_tools_own())
                }
                None => self.is_scratch(&path.join(as_path(&entry.name))),
            };
            if was_there {
                found.push(entry.clone());
            } else if is_own() {
                created.push(entry.name.clone());
            } else {
                return Err(entry.name.clone());
            }
        }
        let is_gone = |entry: &&Entry| now.binary_search(entry).is_err() && write_of(entry).is_none();
        listed
            .entries
            .iter()
            .filter(is_gone)
            .find(counts)
            .map_or(Ok((found, created)), |gone| Err(gone.name.clone()))
    }
}

/// A walk from the folder above covers one that holds nothing of interest, and it may go.
fn is_covered_by_walk(trace: &Trace, folder: &[u8], filter: &Filter) -> bool {
    let parent = folder.rsplit_once_str("/").and_then(|(parent, _)| trace.listed.get(parent));
    parent.is_some_and(|parent| {
        parent.strictly_by.is_empty()
            && parent.filter.pruned == filter.pruned
            && filter.below.iter().all(|name| parent.filter.below.contains(name))
            && !is_pruned(filter, as_path(folder))
    })
}
