//! Folder listings, and the filters that runners' discovery puts on them.

use std::{fs, io, path::Path};

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashSet;

use super::{caches::is_placeholder, is_known_cache, kind_of};
use crate::model::{Entry, EntryKind, Filter, os_string_of};

/// A folder's entries, sorted, less Click's store and a sandbox's placeholders.
pub fn read_entries(folder: &Path) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for found in fs::read_dir(folder)? {
        let found = found?;
        let name = BString::from(found.file_name().into_encoded_bytes());
        // `.git` is a folder in one worktree and a file in the others.
        let kind = if name == ".git" { EntryKind::Directory } else { kind_of(found.file_type()?) };
        if name != ".click" && !is_placeholder(&found) {
            entries.push(Entry { name, kind });
        }
    }
    entries.sort_unstable();
    Ok(entries)
}

/// A test of whether an entry of `folder` passes `filter`.
pub fn passes<'a>(filter: &'a Filter, folder: &'a Path) -> impl Fn(&Entry) -> bool + 'a {
    let (names, below, pruned) =
        (Names::new(&filter.names), Names::new(&filter.below), Names::new(&filter.pruned));
    move |entry| {
        !is_known_cache(&entry.name)
            && (names.matches(&entry.name)
                || (entry.kind != EntryKind::File && names.matches_folder(&entry.name))
                || (!filter.below.is_empty() && leads_to(&below, &pruned, folder, entry)))
    }
}

pub fn is_pruned(filter: &Filter, folder: &Path) -> bool {
    Names::new(&filter.pruned).matches(folder.file_name().unwrap_or_default().as_encoded_bytes())
}

fn leads_to(wanted: &Names, pruned: &Names, folder: &Path, entry: &Entry) -> bool {
    if pruned.matches(&entry.name) || is_known_cache(&entry.name) {
        return false;
    }
    let path = folder.join(os_string_of(&entry.name));
    match entry.kind {
        EntryKind::Directory => read_entries(&path).map_or(true, |entries| {
            entries.iter().any(|inner| wanted.matches(&inner.name) || leads_to(wanted, pruned, &path, inner))
        }),
        // A link could lead anywhere, and is not followed in case it loops.
        EntryKind::Symlink => path.is_dir(),
        EntryKind::File | EntryKind::Special => false,
    }
}

/// Patterns, sorted by shape: an import path has hundreds of the form `module` and `module.*`.
struct Names<'a> {
    literals: FxHashSet<&'a [u8]>,
    stems: FxHashSet<&'a [u8]>,
    globs: Vec<&'a [u8]>,
}

impl<'a> Names<'a> {
    fn new(patterns: &'a [BString]) -> Self {
        let mut names = Self { literals: <_>::default(), stems: <_>::default(), globs: Vec::new() };
        let is_plain = |text: &[u8]| text.find_byteset(b"*?[\\").is_none();
        for pattern in patterns {
            names.literals.insert(pattern);
            match pattern.strip_suffix(b".*") {
                Some(stem) if is_plain(stem) && !stem.contains(&b'.') => drop(names.stems.insert(stem)),
                _ if is_plain(pattern) => {}
                _ => names.globs.push(pattern),
            }
        }
        names
    }

    fn matches_folder(&self, name: &[u8]) -> bool {
        self.globs
            .iter()
            .filter_map(|glob| glob.strip_suffix(b"/"))
            .any(|glob| gix::glob::wildmatch(glob.as_bstr(), name.as_bstr(), <_>::default()))
    }

    fn matches(&self, name: &[u8]) -> bool {
        let matches_glob =
            |glob: &&[u8]| gix::glob::wildmatch(glob.as_bstr(), name.as_bstr(), <_>::default());
        self.literals.contains(name)
            || name.split_once_str(".").is_some_and(|(stem, _)| self.stems.contains(stem))
            || self.globs.iter().any(matches_glob)
    }
}
