//! Installing the plugin, and the hosts' entry point.

mod hook;

use std::process::ExitCode;

use crate::model::hook::Host;

#[derive(clap::Subcommand)]
pub enum Command {
    Hook(hook::Args),
}

impl Command {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Hook(args) => hook::execute(args),
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum HostName {
    /// Claude Code
    Claude,
    /// Codex CLI
    Codex,
}

impl From<HostName> for Host {
    fn from(name: HostName) -> Self {
        match name {
            HostName::Claude => Self::Claude,
            HostName::Codex => Self::Codex,
        }
    }
}
