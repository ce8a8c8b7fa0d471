//! Where Click keeps what belongs to the user.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::model::bytes_of;

/// Stands in for a home that cannot be found: nothing is there, and nothing can be made there.
const NOWHERE: &str = if cfg!(windows) { r"\\.\NUL\no-home" } else { "/dev/null/no-home" };

#[derive(Clone, Debug)]
pub struct Home {
    config: PathBuf,
    state: PathBuf,
}

impl Home {
    /// `$CLICK_HOME`, else the platform's config and state folders.
    pub fn locate() -> Self {
        let chosen = std::env::var_os("CLICK_HOME").and_then(|folder| std::path::absolute(folder).ok());
        chosen.map(Self::at).or_else(Self::of_platform).unwrap_or_else(|| Self::at(NOWHERE))
    }

    /// A home with everything in one folder.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { config: folder.clone(), state: folder }
    }

    fn of_platform() -> Option<Self> {
        let base = etcetera::choose_base_strategy().ok()?;
        // Windows has no state folder. Its cache folder is the one that does not roam.
        let state = base.state_dir().unwrap_or_else(|| base.cache_dir());
        let home = Self { config: base.config_dir().join("click"), state: state.join("click") };
        // A relative `HOME` would let a workspace supply its own keys.
        (home.config.is_absolute() && home.state.is_absolute()).then_some(home)
    }

    /// Holds what the user may edit: settings and trusted keys.
    pub fn config_dir(&self) -> &Path {
        &self.config
    }

    /// Holds what Click writes for itself.
    pub fn state_dir(&self) -> &Path {
        &self.state
    }

    /// Holds the state of the workspace at `root`, a path with its symlinks resolved.
    pub fn workspace_dir(&self, root: &Path) -> PathBuf {
        self.state.join("workspaces").join(super::hashed_name(bytes_of(root)))
    }
}
