//! Hashing the workspace, folder by folder on rayon.
//!
//! Git says only which files count. What they hold comes from the disk, so assume-unchanged,
//! line-ending conversion and filters cannot hide a change.

use std::{
    fs::{self, DirEntry},
    hash::BuildHasher,
    io,
    path::{Path, PathBuf},
};

use bstr::{BString, ByteSlice};
use gix::{glob::pattern::Case, ignore::Search};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::{
    Snapshot, Stamp, Workspace,
    caches::is_placeholder,
    git::{self, Naming},
    is_known_cache,
    snapshot::{Child, Folder},
    stat_cache::FolderRows,
};
use crate::model::{Digest, TreeEntryKind, bytes_of};

/// Fewer files than this are not worth handing to another thread.
const BATCH: usize = 64;

pub(super) fn snapshot(workspace: &Workspace) -> anyhow::Result<Snapshot> {
    /// Starting more threads than this costs a reuse more than they gain.
    const MOST_THREADS: usize = 8;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // It fails, harmlessly, once the pool exists.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(cores.min(MOST_THREADS)).build_global();
    let repository = workspace.repository.to_thread_local();
    let walk = Walk {
        workspace,
        common_dir: dunce::canonicalize(repository.common_dir())?,
        ignored: Mutex::default(),
    };
    let root = walk.repository(&repository, workspace.root())?;
    let mut ignored = walk.ignored.into_inner();
    ignored.sort();
    Ok(Snapshot::new(root, ignored))
}

struct Walk<'a> {
    workspace: &'a Workspace,
    common_dir: PathBuf,
    ignored: Mutex<Vec<PathBuf>>,
}

/// Where the walk is within one repository, which may be a submodule.
#[derive(Clone, Copy)]
struct Scope<'a> {
    root: &'a Path,
    index: &'a gix::index::State,
    /// The index entries below the present folder.
    tracked: &'a [gix::index::Entry],
    /// `None` inside an ignored folder, where only tracked files count.
    rules: Option<&'a IgnoreRules<'a>>,
    rows: FolderRows,
}

struct IgnoreRules<'a> {
    patterns: Search,
    naming: Naming,
    outer: Option<&'a IgnoreRules<'a>>,
}

impl IgnoreRules<'_> {
    fn ignore(&self, path: &[u8], is_folder: bool) -> bool {
        let case = if self.naming.ignores_case { Case::Fold } else { Case::Sensitive };
        match self.patterns.pattern_matching_relative_path(
            self.naming.composed(path).as_bstr(),
            Some(is_folder),
            case,
        ) {
            Some(found) => !found.pattern.is_negative(),
            None => self.outer.is_some_and(|outer| outer.ignore(path, is_folder)),
        }
    }
}

impl Walk<'_> {
    fn repository(&self, repository: &gix::Repository, root: &Path) -> anyhow::Result<Folder> {
        let index = git::read_index(repository)?;
        let patterns = Search::from_git_dir(
            repository.common_dir(),
            user_ignore_file(repository),
            &mut Vec::new(),
            <_>::default(),
        );
        let rules = IgnoreRules {
            patterns: patterns.unwrap_or_default(),
            naming: Naming::of(repository),
            outer: None,
        };
        let scope = Scope {
            root,
            index: &index,
            tracked: index.entries(),
            rules: Some(&rules),
            rows: self.workspace.cache.folder(bytes_of(root)),
        };
        Ok(self.folder(scope, root, b"")?)
    }

    /// `prefix` is the folder's path within its repository, with a slash at the end unless empty.
    fn folder(&self, scope: Scope, path: &Path, prefix: &[u8]) -> io::Result<Folder> {
        let named = |entry: DirEntry| (BString::from(entry.file_name().into_encoded_bytes()), entry);
        let mut entries =
            fs::read_dir(path)?.map(|entry| entry.map(named)).collect::<io::Result<Vec<_>>>()?;
        let has = |name: &str| entries.iter().any(|(found, _)| found == name);
        if !prefix.is_empty()
            && has(".git")
            && scope.tracked.is_empty()
            && let Some(nested) = self.nested_repository(path)
        {
            return Ok(nested);
        }
        let own_rules = scope.rules.filter(|_| has(".gitignore")).map(|outer| {
            let (file, mut patterns) = (path.join(".gitignore"), Search::default());
            // Rules that cannot be read ignore nothing, which only makes more files count.
            let text = if file.is_file() { fs::read(&file).unwrap_or_default() } else { Vec::new() };
            let _ = patterns.add_patterns_buffer(&text, file, Some(scope.root), <_>::default());
            IgnoreRules { patterns, naming: outer.naming, outer: Some(outer) }
        });
        let scope = Scope { rules: own_rules.as_ref().or(scope.rules), ..scope };

        entries.retain(|(name, _)| name != ".git" && name != ".click");
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let only_files = entries.iter().all(|(_, entry)| !entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let children = entries.into_par_iter().with_min_len(if only_files { BATCH } else { 1 });
        let children = children.filter_map(|(name, entry)| {
            let child = self
                .child(scope, prefix, &name, &entry)
                .unwrap_or_else(|error| unreadable(&entry, &error))?;
            Some((name, child))
        });
        Ok(Folder::new(children.collect()))
    }

    fn child(&self, scope: Scope, prefix: &[u8], name: &[u8], entry: &DirEntry) -> io::Result<Option<Child>> {
        let is_folder = entry.file_type()?.is_dir();
        let below_prefix =
            |tracked: &gix::index::Entry| &tracked.path(scope.index).as_bytes()[prefix.len()..];
        let is_tracked = scope.tracked.binary_search_by_key(&name, below_prefix).is_ok();
        if is_tracked && !is_folder {
            return self.file(scope.rows, name, entry);
        }
        if is_placeholder(entry) {
            return Ok(None);
        }
        let path = [prefix, name, b"/"].concat();
        let start = scope.tracked.partition_point(|tracked| below_prefix(tracked) < &path[prefix.len()..]);
        let rest = &scope.tracked[start..];
        let tracked = &rest[..rest.partition_point(|tracked| tracked.path(scope.index).starts_with(&path))];
        let is_cache = is_known_cache(name);
        let rules =
            scope.rules.filter(|rules| !is_cache && !rules.ignore(&path[..path.len() - 1], is_folder));
        if rules.is_none() && !is_tracked && (tracked.is_empty() || !is_folder) {
            self.ignored.lock().push(entry.path());
            return Ok(None);
        }
        if !is_folder {
            return self.file(scope.rows, name, entry);
        }
        let located = entry.path();
        let rows = self.workspace.cache.folder(bytes_of(&located));
        let folder = self.folder(Scope { tracked, rules, rows, ..scope }, &located, &path)?;
        Ok((!folder.is_empty()).then(|| Child::Folder(Box::new(folder))))
    }

    fn file(&self, folder: FolderRows, name: &[u8], entry: &DirEntry) -> io::Result<Option<Child>> {
        let metadata = entry.metadata()?;
        // Only Windows needs the path for this.
        let stamp = if cfg!(windows) {
            Stamp::with_change_time(&entry.path(), &metadata)
        } else {
            Stamp::of(&metadata)
        };
        let kind = if metadata.is_symlink() {
            TreeEntryKind::Symlink(Digest::of(bytes_of(&fs::read_link(entry.path())?)))
        } else if metadata.is_file() {
            let cache = &self.workspace.cache;
            let digest = cache
                .known(folder, name, &stamp)
                .map_or_else(|| cache.content(&entry.path(), &stamp), Ok)?
                .digest;
            if stamp.mode & 0o100 == 0 {
                TreeEntryKind::File(digest)
            } else {
                TreeEntryKind::Executable(digest)
            }
        } else {
            // Git tracks no socket or device, and a sandbox mounts devices as placeholders.
            return Ok(None);
        };
        Ok(Some(Child::File { kind, stamp: FxBuildHasher.hash_one(stamp) }))
    }

    /// A submodule or a clone has its own index and rules. Another worktree of this repository is
    /// no part of this one, and counts as ignored.
    fn nested_repository(&self, path: &Path) -> Option<Folder> {
        let repository = git::open(path).ok()?.to_thread_local();
        if dunce::canonicalize(repository.common_dir()).ok()? == self.common_dir {
            self.ignored.lock().push(path.to_owned());
            return Some(Folder::new(Vec::new()));
        }
        self.repository(&repository, path).ok()
    }
}

/// What cannot be read stands in the tree by its stamp, so that a change to it still shows.
fn unreadable(entry: &DirEntry, error: &io::Error) -> Option<Child> {
    if error.kind() == io::ErrorKind::NotFound {
        return None;
    }
    let stamp = entry.metadata().map(|metadata| Stamp::of(&metadata)).ok();
    let kind = TreeEntryKind::File(Digest::of(format!("unreadable {stamp:?}").as_bytes()));
    Some(Child::File { kind, stamp: 0 })
}

fn user_ignore_file(repository: &gix::Repository) -> Option<PathBuf> {
    let configured = repository.config_snapshot().trusted_path("core.excludesFile").ok().flatten();
    configured.or_else(|| gix::path::env::xdg_config("ignore", &mut gix::path::env::var))
}
