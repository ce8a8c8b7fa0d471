//! The temporary files that an agent may write in any state.

use std::path::{Path, PathBuf};

use super::paths;

pub struct Temporary {
    folders: Vec<PathBuf>,
    /// The workspace and the home folder, which can lie in a temporary folder themselves.
    spared: Vec<PathBuf>,
}

impl Temporary {
    pub fn new(root: &Path) -> Self {
        let usual: &[&str] = if cfg!(unix) { &["/tmp", "/var/tmp"] } else { &[] };
        let folders = usual.iter().map(PathBuf::from).chain([std::env::temp_dir()]);
        let home = std::env::home_dir().map(|home| paths::resolve(&home));
        Self {
            folders: folders.filter(|it| it.has_root()).map(|it| paths::resolve(&it)).collect(),
            spared: home.into_iter().chain([root.to_owned()]).collect(),
        }
    }

    /// Whether a resolved path is temporary, and no part of a repository.
    pub fn holds(&self, path: &Path) -> bool {
        let is_below = |folder: &PathBuf| {
            let Some(entry) = path.ancestors().find(|it| it.parent() == Some(folder)) else { return false };
            folder.parent().is_some() && !self.spared.iter().any(|it| it.starts_with(entry) || it == folder)
        };
        self.folders.iter().any(is_below) && !path.ancestors().any(|it| it.join(".git").exists())
    }
}
