//! Receipts and trust between machines.

mod export;
mod import;
mod key;
mod pull;
mod push;
mod trust;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Export(export::Args),
    Import(import::Args),
    Push(push::Args),
    Pull(pull::Args),
    Key(key::Args),
    Trust(trust::Args),
}

impl Command {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Export(command) => command.execute(),
            Self::Import(command) => command.execute(),
            Self::Push(command) => command.execute(),
            Self::Pull(command) => command.execute(),
            Self::Key(command) => command.execute(),
            Self::Trust(command) => command.execute(),
        }
        .map(|()| ExitCode::SUCCESS)
    }
}
