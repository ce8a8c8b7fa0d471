//! The workspace's files at one moment, and how two moments differ.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use bstr::BString;
use rayon::prelude::*;

use crate::{
    model::{ObjectId, Request, Tree, TreeEntry, TreeEntryKind},
    store::{ReadError, Store, Writer},
};

pub struct Snapshot {
    pub tree: ObjectId,
    root: Folder,
    ignored: Vec<PathBuf>,
    is_stored: AtomicBool,
}

pub(super) struct Folder {
    id: ObjectId,
    /// Sorted by name.
    children: Vec<(BString, Child)>,
}

pub(super) enum Child {
    /// `stamp` is a hash of the file's stamp.
    File {
        kind: TreeEntryKind,
        stamp: u64,
    },
    Folder(Box<Folder>),
}

impl Child {
    fn kind(&self) -> TreeEntryKind {
        match self {
            Child::File { kind, .. } => *kind,
            Child::Folder(folder) => TreeEntryKind::Tree(folder.id),
        }
    }
}

fn tree_of(children: &[(BString, Child)]) -> Tree {
    let entry = |(name, child): &(BString, Child)| TreeEntry { name: name.clone(), kind: child.kind() };
    Tree { entries: children.iter().map(entry).collect() }
}

impl Folder {
    pub(super) fn new(children: Vec<(BString, Child)>) -> Self {
        let id = Tree::id_of(children.iter().map(|(name, child)| (name.as_ref(), child.kind())).collect());
        Self { id, children }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.children.is_empty()
    }

    fn visit(&self, prefix: &[u8], each: &mut impl FnMut(BString, TreeEntryKind, u64)) {
        for (name, child) in &self.children {
            match child {
                Child::File { kind, stamp } => each([prefix, name].concat().into(), *kind, *stamp),
                Child::Folder(folder) => folder.visit(&[prefix, name, b"/"].concat(), each),
            }
        }
    }

    fn store(&self, writer: &Writer) -> anyhow::Result<()> {
        // A stored folder says nothing of those below it, which may have been damaged since.
        self.children.par_iter().try_for_each(|(_, child)| match child {
            Child::Folder(folder) => folder.store(writer),
            Child::File { .. } => Ok(()),
        })?;
        writer.put(&tree_of(&self.children)).map(drop)
    }
}

impl Snapshot {
    pub(super) fn new(root: Folder, ignored: Vec<PathBuf>) -> Self {
        Self { tree: root.id, root, ignored, is_stored: AtomicBool::new(false) }
    }

    /// Stands for a workspace that has not been looked at. Its tree is no other's.
    pub fn unseen() -> Self {
        Self { tree: Request::NO_TREE, ..Self::new(Folder::new(Vec::new()), Vec::new()) }
    }

    /// Every file, by its path from the workspace's root.
    pub fn files(&self) -> Vec<(BString, TreeEntryKind)> {
        let mut files = Vec::new();
        self.root.visit(b"", &mut |path, kind, _| files.push((path, kind)));
        files
    }

    /// The topmost ignored files and folders, caches among them, as absolute paths.
    pub fn ignored(&self) -> &[PathBuf] {
        &self.ignored
    }

    /// A file that was added, deleted or written since `earlier`, even if its bytes are as they were.
    pub fn first_touched_since(&self, earlier: &Snapshot) -> Option<BString> {
        let mut before = BTreeMap::new();
        earlier.root.visit(b"", &mut |path, kind, stamp| before.extend([(path, (kind, stamp))]));
        let mut touched = None;
        self.root.visit(b"", &mut |path, kind, stamp| {
            if before.remove(&path) != Some((kind, stamp)) {
                touched.get_or_insert(path);
            }
        });
        touched.or(before.into_keys().next())
    }

    pub fn store(&self, writer: &Writer) -> anyhow::Result<()> {
        // The groups of one request share a snapshot.
        if !(self.is_stored.load(Relaxed) && writer.contains(self.tree)) {
            self.root.store(writer)?;
            self.is_stored.store(true, Relaxed);
        }
        Ok(())
    }
}

/// The files that differ between a stored tree and a snapshot, sorted.
pub fn changed_paths(store: &Store, old: ObjectId, new: &Snapshot) -> Result<Vec<BString>, ReadError> {
    let mut changed = Vec::new();
    compare(store, Some(old), Some(&new.root), b"", &mut changed)?;
    changed.sort();
    Ok(changed)
}

fn compare(
    store: &Store,
    old: Option<ObjectId>,
    new: Option<&Folder>,
    prefix: &[u8],
    changed: &mut Vec<BString>,
) -> Result<(), ReadError> {
    /// No real path is this long, so only a forged tree could nest further.
    const PATH_LIMIT: usize = 4096;
    if old == new.map(|folder| folder.id) {
        return Ok(());
    }
    if prefix.len() > PATH_LIMIT {
        changed.push(prefix.into());
        return Ok(());
    }
    let old = old.map(|id| store.get::<Tree>(id)).transpose()?.unwrap_or_default();
    let mut pairs: BTreeMap<_, _> =
        old.entries.iter().map(|entry| (&entry.name, (Some(entry.kind), None))).collect();
    for (name, child) in new.iter().flat_map(|folder| &folder.children) {
        pairs.entry(name).or_default().1 = Some(child);
    }
    for (name, (was, is)) in pairs {
        let (old_file, old_folder) = match was {
            Some(TreeEntryKind::Tree(id)) => (None, Some(id)),
            file => (file, None),
        };
        let (new_file, new_folder) = match is {
            Some(Child::Folder(folder)) => (None, Some(&**folder)),
            file => (file.map(Child::kind), None),
        };
        if old_file != new_file {
            changed.push([prefix, name].concat().into());
        }
        compare(store, old_folder, new_folder, &[prefix, name, b"/"].concat(), changed)?;
    }
    Ok(())
}
