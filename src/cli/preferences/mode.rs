use std::io::{self, Write};

use anyhow::Context;

use crate::{
    guard,
    settings::{Home, Mode},
    workspace::require_root,
};

/// Show or set this workspace's mode
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click mode
  click mode guarded
  click config set mode off    # the default for all workspaces")]
pub struct Args {
    #[arg(value_enum, ignore_case = true)]
    mode: Option<Mode>,
    /// Follow your default mode again
    #[arg(long, conflicts_with = "mode")]
    reset: bool,
}

impl Args {
    pub fn execute(self, home: &Home) -> anyhow::Result<()> {
        let root = require_root()?;
        if self.mode.is_some() || self.reset {
            guard::require_user(home, "change the mode")?;
            let changed = self.mode.map_or_else(|| home.reset_mode(&root), |mode| home.set_mode(&root, mode));
            changed.context("cannot change the mode")?;
            guard::mode_changed(home, &root);
        }
        writeln!(io::stdout(), "{}", home.mode(&root)?)?;
        super::warn_of_problems(home);
        Ok(())
    }
}
