//! Finding the workspace without opening its repository, which hooks have no time for.

use std::path::{Path, PathBuf};

use anyhow::Context;

/// The top folder of the git worktree that holds `folder`, with symlinks resolved.
pub fn find_root(folder: &Path) -> Option<PathBuf> {
    let folder = dunce::canonicalize(folder).ok()?;
    // A sandbox can leave an empty `.git` folder where there is no repository.
    let is_root = |folder: &&Path| {
        let git = folder.join(".git");
        git.is_file() || git.join("HEAD").exists()
    };
    folder.ancestors().find(is_root).map(Path::to_owned)
}

/// The workspace of the current folder, for commands that make no sense without one.
pub fn require_root() -> anyhow::Result<PathBuf> {
    let folder = std::env::current_dir().context("cannot read the current folder")?;
    find_root(&folder).with_context(|| format!("{} is not in a git repository", folder.display()))
}
