//! What differs from HEAD, apart from what a checkout itself changes on macOS and Windows: line
//! endings, the executable bit, links, and the case and Unicode form of names.

use std::{collections::BTreeMap, fs};

use bstr::{BString, ByteSlice};
use gix::{ObjectId, index::entry::Stat, object::tree::EntryKind};
use rayon::prelude::*;

use super::{
    Snapshot, Stamp, Workspace,
    git::{Naming, head_tree, read_index},
};
use crate::model::{TreeEntryKind, bytes_of, os_string_of};

struct Committed {
    path: BString,
    kind: EntryKind,
    id: ObjectId,
}

/// How git has put the files on disk.
struct Checkout<'a> {
    workspace: &'a Workspace,
    index: gix::index::File,
    keeps_modes: bool,
    keeps_links: bool,
}

impl Workspace {
    /// The files that were added, changed or deleted since HEAD, sorted. A submodule counts as one
    /// file, which has changed if another commit is checked out or any file in it has.
    pub fn uncommitted(&self, snapshot: &Snapshot) -> anyhow::Result<Vec<BString>> {
        let repository = self.repository.to_thread_local();
        let naming = Naming::of(&repository);
        let mut committed = BTreeMap::new();
        if let Some(tree) = head_tree(&repository)? {
            for entry in tree.traverse().breadthfirst.files()? {
                if !entry.mode.is_tree() && !entry.filepath.starts_with(b".click/") {
                    let (path, kind, id) = (entry.filepath, entry.mode.kind(), entry.oid);
                    committed.insert(naming.key(&path), Committed { path, kind, id });
                }
            }
        }
        let submodules: BTreeMap<_, _> =
            committed.extract_if(.., |_, it| it.kind == EntryKind::Commit).collect();
        let in_submodule = |key: &[u8]| key.find_iter("/").any(|at| submodules.contains_key(&key[..at]));
        let files = snapshot.files().into_iter().map(|(path, kind)| (naming.key(&path), path, kind));
        let files = files.filter(|(key, ..)| !in_submodule(key));
        let pairs: Vec<_> = files.map(|(key, path, kind)| (path, kind, committed.remove(&key))).collect();

        let is_on = |key| repository.config_snapshot().boolean(key) != Some(false);
        let checkout = Checkout {
            workspace: self,
            index: read_index(&repository)?,
            keeps_modes: cfg!(unix) && is_on("core.fileMode"),
            keeps_links: is_on("core.symlinks"),
        };
        let differing = pairs
            .into_par_iter()
            .filter(|(path, kind, was)| !was.as_ref().is_some_and(|was| checkout.holds(path, *kind, was)));
        let mut changed: Vec<_> = differing.map(|(path, ..)| path).collect();
        let moved = submodules.into_values().filter(|it| self.submodule_differs(it));
        changed.extend(committed.into_values().chain(moved).map(|it| it.path));
        changed.sort();
        Ok(changed)
    }

    fn submodule_differs(&self, committed: &Committed) -> bool {
        let root = self.root().join(os_string_of(&committed.path));
        let is_clean = || -> anyhow::Result<bool> {
            let submodule = Workspace::open(&root)?;
            Ok(submodule.head() == Some(committed.id.to_string())
                && submodule.uncommitted(&submodule.snapshot()?)?.is_empty())
        };
        root.join(".git").exists() && !is_clean().unwrap_or(false)
    }
}

impl Checkout<'_> {
    fn holds(&self, path: &[u8], kind: TreeEntryKind, committed: &Committed) -> bool {
        let file = self.workspace.root().join(os_string_of(path));
        let is_blob = |bytes: &[u8]| {
            gix::objs::compute_hash(committed.id.kind(), gix::objs::Kind::Blob, bytes)
                .is_ok_and(|id| id == committed.id)
        };
        let is_same_kind = match (kind, committed.kind) {
            (TreeEntryKind::Symlink(_), EntryKind::Link) => {
                return fs::read_link(file).is_ok_and(|target| is_blob(bytes_of(&target)));
            }
            (TreeEntryKind::Symlink(_) | TreeEntryKind::Tree(_), _) => false,
            (_, EntryKind::Link) => !self.keeps_links,
            (TreeEntryKind::File(_), EntryKind::Blob)
            | (TreeEntryKind::Executable(_), EntryKind::BlobExecutable) => true,
            _ => !self.keeps_modes,
        };
        let entry =
            self.index.entry_by_path(committed.path.as_bstr()).filter(|entry| entry.id == committed.id);
        let is_untouched = |stat| {
            fs::symlink_metadata(&file)
                .is_ok_and(|found| self.is_as_indexed(&Stamp::with_change_time(&file, &found), stat))
        };
        // Git found the blob in a file of this size. So if that is not the blob's, git converts the file,
        // whether `core.autocrlf` or an attribute says so.
        let is_converted = |bytes: &[u8]| {
            entry.is_some_and(|entry| entry.stat.size == bytes.len() as u32)
                && is_blob(&bytes.replace("\r\n", "\n"))
        };
        is_same_kind
            && (entry.is_some_and(|entry| is_untouched(entry.stat))
                || fs::read(&file).is_ok_and(|bytes| is_blob(&bytes) || is_converted(&bytes)))
    }

    /// Whether the file has not been touched since git hashed it. Unlike git, this takes no flag's
    /// word for it.
    fn is_as_indexed(&self, stamp: &Stamp, stat: Stat) -> bool {
        let nanos = |seconds: i64, nanos: u32| seconds * 1_000_000_000 + i64::from(nanos);
        let indexed_at = nanos(self.index.timestamp().unix_seconds(), self.index.timestamp().nanoseconds());
        // Git for Windows keeps the time of creation in place of that of the last change. A file's last
        // change is its last write, unless its times were set.
        let changed = if cfg!(windows) { stat.mtime } else { stat.ctime };
        stamp.has_change_time()
            && stamp.changed == nanos(changed.secs.into(), changed.nsecs)
            && stamp.size as u32 == stat.size
            && !stamp.is_racy_at(indexed_at)
    }
}
