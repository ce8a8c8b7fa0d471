//! Reading the repository. Nothing here writes to it or starts a program that it names.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};
use bstr::ByteSlice;

use super::Workspace;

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

/// Which names on disk git takes for one of its own. It sets both on macOS, and the first on Windows.
#[derive(Clone, Copy)]
pub(super) struct Naming {
    pub ignores_case: bool,
    composes: bool,
}

impl Naming {
    pub fn of(repository: &gix::Repository) -> Self {
        let is_set = |key| repository.config_snapshot().boolean(key) == Some(true);
        Self { ignores_case: is_set("core.ignoreCase"), composes: is_set("core.precomposeUnicode") }
    }

    /// In the Unicode form that git keeps.
    pub fn composed(self, path: &[u8]) -> Cow<'_, [u8]> {
        match self.composes.then(|| path.to_str().ok()).flatten().filter(|text| !text.is_ascii()) {
            Some(text) => gix::utils::str::precompose(text.into()).into_owned().into_bytes().into(),
            None => path.into(),
        }
    }

    /// The same for all of a file's names. Git folds only ASCII.
    pub fn key(self, path: &[u8]) -> Vec<u8> {
        let path = self.composed(path);
        if self.ignores_case { path.to_ascii_lowercase() } else { path.into_owned() }
    }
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

pub(super) fn head_tree(repository: &gix::Repository) -> anyhow::Result<Option<gix::Tree<'_>>> {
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
}
