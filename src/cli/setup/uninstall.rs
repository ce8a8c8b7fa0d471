use std::{
    io::{self, Write},
    process::ExitCode,
};

use super::{HostChoice, for_each};
use crate::{host::setup, settings::Home};

/// Remove the plugin from Claude Code and Codex CLI
///
/// The signing key, the settings and each workspace's `.click` folder stay.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  click uninstall\n  click uninstall claude")]
pub struct Args {
    #[command(flatten)]
    hosts: HostChoice,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let home = Home::locate();
        let programs = self.hosts.to_change(&home)?;
        if programs.is_empty() {
            writeln!(io::stdout(), "Neither `claude` nor `codex` is on PATH, so nothing was removed.")?;
            return Ok(ExitCode::SUCCESS);
        }
        let status = for_each(&programs, |program| {
            let outcome = if setup::uninstall(&home, program)? { "removed" } else { "was not installed" };
            Ok(writeln!(io::stdout(), "{}: {outcome}.", program.host.title())?)
        })?;
        if status == ExitCode::SUCCESS && self.hosts.names.is_empty() {
            setup::remove_files(&home)?;
        }
        Ok(status)
    }
}
