//! Which of a workspace's JavaScript and TypeScript files import which.
//!
//! Where an import could mean several files it is taken to mean them all.

mod resolve;

use std::{
    collections::{BTreeMap, VecDeque},
    path::Path,
};

use bstr::{BStr, BString, ByteSlice};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::resolve::{Resolver, Target};
use super::{
    Cache, Language, MAX_SOURCE_BYTES,
    imports::{self, Import},
};
use crate::{
    model::{Digest, TreeEntryKind, os_string_of},
    workspace::Snapshot,
};

const CACHE_NAME: &str = "imports";

/// Each content's imports, or `None` where it could not be read.
type ImportTable = FxHashMap<Digest, Option<Vec<Import>>>;

#[derive(Default)]
pub struct Graph {
    importers: FxHashMap<BString, Vec<Importer>>,
    /// Files that import whatever lies under a path.
    by_prefix: Vec<(BString, BString)>,
    /// Files with an import that could not be followed.
    opaque: Vec<BString>,
}

struct Importer {
    file: BString,
    re_exports: bool,
}

impl Graph {
    /// `absent` names files that imports may still mean though they are not there.
    pub fn build(root: &Path, snapshot: &Snapshot, absent: &[BString]) -> Self {
        let files = snapshot.files();
        let sources: Vec<(&BString, Digest)> = files
            .iter()
            .filter_map(|(path, kind)| match kind {
                TreeEntryKind::File(digest) | TreeEntryKind::Executable(digest) => Some((path, *digest)),
                _ => None,
            })
            .filter(|(path, _)| can_import(path.as_bstr()))
            .collect();
        let table = import_table(root, &sources);
        let resolver = Resolver::new(root, files.iter().map(|(path, _)| path.as_bstr()), absent);
        let edges = sources.par_iter().flat_map_iter(|&(file, digest)| {
            let imports = table.get(&digest).and_then(Option::as_ref);
            let unread = imports.is_none().then_some((file, Target::Unknown, false));
            let resolver = &resolver;
            imports
                .into_iter()
                .flatten()
                .flat_map(move |import| {
                    let re_exports = matches!(import, Import::ReExport(_));
                    resolver.targets(file.as_bstr(), import).into_iter().map(move |to| (file, to, re_exports))
                })
                .chain(unread)
        });
        let mut graph = Self::default();
        for (file, target, re_exports) in edges.collect::<Vec<_>>() {
            let file = file.clone();
            match target {
                Target::File(path) => {
                    graph.importers.entry(path).or_default().push(Importer { file, re_exports })
                }
                Target::Under(prefix) => graph.by_prefix.push((prefix, file)),
                Target::Unknown => graph.opaque.push(file),
            }
        }
        graph
    }

    /// The files that might import anything.
    pub(super) fn opaque(&self) -> &[BString] {
        &self.opaque
    }

    /// Every file that leads to a start, with the start's level plus the imports in between. A
    /// file that re-exports another is on that one's level.
    pub(super) fn levels<'a>(
        &'a self,
        starts: impl IntoIterator<Item = (&'a BStr, u32)>,
    ) -> BTreeMap<&'a BStr, u32> {
        let mut levels = BTreeMap::new();
        let mut pending: VecDeque<(&BStr, u32)> = starts.into_iter().collect();
        while let Some((file, level)) = pending.pop_front() {
            if levels.get(file).is_some_and(|known| *known <= level) {
                continue;
            }
            levels.insert(file, level);
            for (importer, re_exports) in self.direct_importers(file) {
                match re_exports {
                    true => pending.push_front((importer, level)),
                    false => pending.push_back((importer, level + 1)),
                }
            }
        }
        levels
    }

    /// These files, and all that lead to them.
    pub fn dependents<'a>(&'a self, files: &'a [BString]) -> impl Iterator<Item = &'a BStr> {
        self.levels(files.iter().map(|file| (file.as_bstr(), 0))).into_keys()
    }

    /// The files that use this one's exports, the likeliest to break first: those that name it,
    /// then those that get it through a re-export, and the nearest of each.
    pub fn importers<'a>(&'a self, file: &'a BStr) -> Vec<&'a BStr> {
        let direct: Vec<&BStr> = self.direct_importers(file).map(|(importer, _)| importer).collect();
        let near = self.levels([(file, 0)]).into_iter().filter(|&(other, level)| level <= 1 && other != file);
        let mut importers: Vec<&BStr> = near.map(|(other, _)| other).collect();
        importers.sort_by_cached_key(|other| {
            let shared = other.split_str("/").zip(file.split_str("/")).take_while(|(a, b)| a == b).count();
            (!direct.contains(other), std::cmp::Reverse(shared))
        });
        importers
    }

    fn direct_importers<'a>(&'a self, file: &'a BStr) -> impl Iterator<Item = (&'a BStr, bool)> {
        let named =
            self.importers.get(file).into_iter().flatten().map(|it| (it.file.as_bstr(), it.re_exports));
        let under = self.by_prefix.iter().filter(move |(prefix, _)| file.starts_with(prefix));
        named.chain(under.map(|(_, importer)| (importer.as_bstr(), false)))
    }
}

fn script_language(path: &BStr) -> Option<Language> {
    Language::of(&path.to_path_lossy()).filter(|language| language.is_script())
}

/// Scripts, and the formats that embed them.
fn can_import(path: &BStr) -> bool {
    script_language(path).is_some()
        || [".vue", ".svelte", ".astro", ".mdx"].iter().any(|end| path.ends_with_str(end))
}

fn import_table(root: &Path, sources: &[(&BString, Digest)]) -> ImportTable {
    let cache = Cache::of(Some(root));
    let mut known: ImportTable = cache.get(CACHE_NAME).unwrap_or_default();
    let parsed: ImportTable = sources
        .par_iter()
        .filter(|(_, digest)| !known.contains_key(digest))
        .filter_map(|(path, _)| read_imports(root, path.as_bstr()))
        .collect();
    if parsed.is_empty() {
        return known;
    }
    known.extend(parsed);
    let table = sources.iter().filter_map(|(_, digest)| known.remove_entry(digest)).collect();
    cache.put(CACHE_NAME, &table);
    table
}

/// Keyed by what was read, which is not what the snapshot saw if the file has changed since.
fn read_imports(root: &Path, path: &BStr) -> Option<(Digest, Option<Vec<Import>>)> {
    let location = root.join(os_string_of(path));
    location.metadata().ok().filter(|stat| stat.is_file() && stat.len() <= 16 * MAX_SOURCE_BYTES)?;
    let bytes = std::fs::read(location).ok()?;
    let text = bytes.to_str_lossy();
    // Bundles are searched, not parsed.
    let language = script_language(path).filter(|_| bytes.len() as u64 <= MAX_SOURCE_BYTES / 8);
    let parsed =
        language.and_then(|language| Some(imports::imports(language, &language.parse(&text)?, &text)));
    let found = (!text.contains('\0')).then(|| parsed.unwrap_or_else(|| imports::scan(&text).collect()));
    Some((Digest::of(&bytes), found))
}
