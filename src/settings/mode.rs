//! How much Click does in a workspace.

use std::{
    fmt,
    io::ErrorKind,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::anyhow;

use super::{Home, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// Record checks and reuse their results
    Evidence,
    /// As evidence, and agents edit only within a contract that you approved
    Guarded,
    /// Do nothing at all
    Off,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Evidence => "evidence",
            Self::Guarded => "guarded",
            Self::Off => "off",
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        clap::ValueEnum::from_str(text, true).map_err(|_| format!("{text:?} is not evidence, guarded or off"))
    }
}

impl Home {
    /// The workspace's own mode, else the user's default. A mode that cannot be read is an error,
    /// since it may have been Guarded.
    pub fn mode(&self, root: &Path) -> anyhow::Result<Mode> {
        self.own_mode(root)?.map_or_else(|| self.default_mode(), Ok)
    }

    /// The mode that was set for this workspace, if one was.
    pub fn own_mode(&self, root: &Path) -> anyhow::Result<Option<Mode>> {
        let path = self.mode_file(root);
        let mode = files::read_text(&path)?.map(|text| text.trim().parse()).transpose();
        mode.map_err(|why| anyhow!("{}: {why}; set it again with `click mode MODE`", path.display()))
    }

    pub fn set_mode(&self, root: &Path, mode: Mode) -> anyhow::Result<()> {
        Ok(files::write_atomically(&self.mode_file(root), format!("{mode}\n"))?)
    }

    /// Makes the workspace follow the user's default again.
    pub fn reset_mode(&self, root: &Path) -> anyhow::Result<()> {
        match fs_err::remove_file(self.mode_file(root)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn mode_file(&self, root: &Path) -> PathBuf {
        self.workspace_dir(root).join("mode")
    }
}
