//! Reading the repository. Nothing here writes to it or starts a program that it names.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};
use bstr::{BString, ByteSlice};
use gix::{index::entry::Mode, object::tree::EntryKind};
use rayon::prelude::*;

use super::{Snapshot, Stamp, Workspace};
use crate::model::{TreeEntryKind, bytes_of, os_string_of};

pub(super) fn open(root: &Path) -> anyhow::Result<gix::ThreadSafeRepository> {
    let mut permissions = gix::open::Permissions::all();
    // Inside a git hook these variables name that hook's index and repository, whatever `root` is.
    permissions.env.git_prefix = gix::sec::Permission::Deny;
    let options = gix::open::Options::default().permissions(permissions).lossy_config(true);
    gix::ThreadSafeRepository::open_opts(root, options)
        .with_context(|| format!("cannot open the git repository at {}", root.display()))
}

pub(super) fn read_index(repository: &gix::Repository) -> anyhow::Result<gix::index::File> {
    // The index only says which ignored files are tracked, which is not worth its checksum's time.
    let skip_checksum = true;
    gix::index::File::at_or_default(
        repository.index_path(),
        repository.object_hash(),
        skip_checksum,
        <_>::default(),
    )
    .context("cannot read git's index")
}

/// `None` before the first commit.
fn head_id(repository: &gix::Repository) -> anyhow::Result<Option<gix::ObjectId>> {
    let storage = repository.config_snapshot().string("extensions.refStorage").map(|name| name.to_string());
    if storage.is_none_or(|name| name == "files") {
        return Ok(repository.head()?.id().map(gix::Id::detach));
    }
    // gix cannot read a reftable. These two commands read only refs, and run no hook.
    let ask_git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.arg("--git-dir").arg(repository.git_dir()).args(args).env_remove("GIT_COMMON_DIR");
        git.stdin(Stdio::null()).output().context("git is needed to read a reftable")
    };
    let commit = ask_git(&["rev-parse", "--quiet", "--verify", "HEAD"])?;
    if commit.status.success() {
        return Ok(Some(gix::ObjectId::from_hex(commit.stdout.trim())?));
    }
    let is_unborn = ask_git(&["symbolic-ref", "--quiet", "HEAD"])?.status.success();
    ensure!(is_unborn, "git cannot read HEAD from the reftable");
    Ok(None)
}

fn head_tree(repository: &gix::Repository) -> anyhow::Result<Option<gix::Tree<'_>>> {
    head_id(repository)?.map(|id| Ok(repository.find_commit(id)?.tree()?)).transpose()
}

impl Workspace {
    /// How many files git tracks, as the header of its index says.
    pub fn tracked_count(&self) -> Option<u32> {
        let mut header = [0; 12];
        let mut index = std::fs::File::open(self.repository.git_dir().join("index")).ok()?;
        std::io::Read::read_exact(&mut index, &mut header).ok()?;
        header.strip_prefix(b"DIRC")?.last_chunk().copied().map(u32::from_be_bytes)
    }

    /// The commit that is checked out; `None` before the first one.
    pub fn head(&self) -> Option<String> {
        Some(head_id(&self.repository.to_thread_local()).ok()??.to_string())
    }

    /// A file's bytes in HEAD, if it is there and can be read.
    pub fn committed(&self, path: &str) -> Option<Vec<u8>> {
        self.read_committed(path).ok()?
    }

    /// A file's bytes in HEAD. `None` only if HEAD is known not to have it.
    pub(super) fn read_committed(&self, path: &str) -> anyhow::Result<Option<Vec<u8>>> {
        let repository = self.repository.to_thread_local();
        let Some(tree) = head_tree(&repository)? else { return Ok(None) };
        let Some(entry) = tree.lookup_entry(path.split('/'))? else { return Ok(None) };
        Ok(Some(entry.object()?.try_into_blob()?.take_data()))
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.repository.to_thread_local().config_snapshot().boolean("core.sparseCheckout") == Some(true)
    }

    /// The roots of the repository's other worktrees.
    pub fn siblings(&self) -> Vec<PathBuf> {
        let repository = self.repository.to_thread_local();
        let linked = repository.worktrees().unwrap_or_default();
        let main =
            dunce::canonicalize(repository.common_dir()).ok().filter(|common| common.ends_with(".git"));
        let roots = linked.iter().filter_map(|worktree| dunce::canonicalize(worktree.base().ok()?).ok());
        let main = main.and_then(|common| common.parent().map(Path::to_owned));
        main.into_iter().chain(roots).filter(|root| root != self.root()).collect()
    }

    /// The files that were added, changed or deleted since HEAD, sorted. A submodule counts as one
    /// file, which has changed if another commit is checked out or any file in it has.
    pub fn uncommitted(&self, snapshot: &Snapshot) -> anyhow::Result<Vec<BString>> {
        let repository = self.repository.to_thread_local();
        let mut committed = BTreeMap::new();
        if let Some(tree) = head_tree(&repository)? {
            for entry in tree.traverse().breadthfirst.files()? {
                if !entry.mode.is_tree() && !entry.filepath.starts_with(b".click/") {
                    committed.insert(entry.filepath, (entry.mode.kind(), entry.oid));
                }
            }
        }
        let submodules: BTreeMap<_, _> =
            committed.extract_if(.., |_, (kind, _)| *kind == EntryKind::Commit).collect();
        let in_submodule =
            |path: &BString| path.find_iter("/").any(|at| submodules.contains_key(path[..at].as_bstr()));
        let mut files = snapshot.files();
        files.retain(|(path, _)| !in_submodule(path));

        let index = read_index(&repository)?;
        let differs = |(path, kind): &&(BString, TreeEntryKind)| {
            committed.get(path).is_none_or(|blob| !self.holds_blob(&index, path, *kind, *blob))
        };
        let mut changed: Vec<_> = files.par_iter().filter(differs).map(|(path, _)| path.clone()).collect();
        for (path, _) in &files {
            committed.remove(path);
        }
        changed.extend(committed.into_keys());
        changed.extend(
            submodules
                .into_iter()
                .filter(|(path, (_, id))| self.submodule_differs(path, id))
                .map(|(path, _)| path),
        );
        changed.sort();
        Ok(changed)
    }

    fn holds_blob(
        &self,
        index: &gix::index::File,
        path: &BString,
        kind: TreeEntryKind,
        (committed_kind, id): (EntryKind, gix::ObjectId),
    ) -> bool {
        let file = self.root().join(os_string_of(path));
        let bytes = match (kind, committed_kind) {
            (TreeEntryKind::Symlink(_), EntryKind::Link) => {
                std::fs::read_link(file).map(|to| bytes_of(&to).to_vec())
            }
            (TreeEntryKind::File(_), EntryKind::Blob)
            | (TreeEntryKind::Executable(_), EntryKind::BlobExecutable) => {
                let entry = index.entry_by_path(path.as_bstr()).filter(|entry| entry.id == id);
                if entry.is_some_and(|entry| is_as_indexed(&file, entry, index)) {
                    return true;
                }
                std::fs::read(file)
            }
            _ => return false,
        };
        let hash = |bytes: Vec<u8>| gix::objs::compute_hash(id.kind(), gix::objs::Kind::Blob, &bytes).ok();
        bytes.ok().and_then(hash) == Some(id)
    }

    fn submodule_differs(&self, path: &[u8], commit: &gix::ObjectId) -> bool {
        let root = self.root().join(os_string_of(path));
        let is_clean = || -> anyhow::Result<bool> {
            let submodule = Workspace::open(&root)?;
            Ok(submodule.head() == Some(commit.to_string())
                && submodule.uncommitted(&submodule.snapshot()?)?.is_empty())
        };
        root.join(".git").exists() && !is_clean().unwrap_or(false)
    }
}

/// Whether the file has not been touched since git hashed it. Unlike git, this takes no flag's
/// word for it.
fn is_as_indexed(file: &Path, entry: &gix::index::Entry, index: &gix::index::File) -> bool {
    let nanos = |seconds: i64, nanos: u32| seconds * 1_000_000_000 + i64::from(nanos);
    let indexed_at = nanos(index.timestamp().unix_seconds(), index.timestamp().nanoseconds());
    let stat = entry.stat;
    std::fs::symlink_metadata(file).map(|metadata| Stamp::of(&metadata)).is_ok_and(|stamp| {
        Stamp::HAS_CHANGE_TIME
            && matches!(entry.mode, Mode::FILE | Mode::FILE_EXECUTABLE)
            && stamp.changed == nanos(stat.ctime.secs.into(), stat.ctime.nsecs)
            && stamp.size as u32 == stat.size
            && !stamp.is_racy_at(indexed_at)
    })
}
