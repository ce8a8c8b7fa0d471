//! The worker that keeps the project's checkers warm.

use std::process::ExitCode;

use crate::{context, settings::Home, workspace};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check edits in this workspace until idle. Hooks start this by themselves
    #[command(hide = true)]
    Checker,
}

impl Command {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        context::serve_checks(&Home::locate(), &workspace::require_root()?)?;
        Ok(ExitCode::SUCCESS)
    }
}
