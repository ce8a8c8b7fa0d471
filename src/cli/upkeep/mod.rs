//! Looking after the store.

mod fsck;
mod gc;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Gc(gc::Args),
    Fsck(fsck::Args),
}

impl Command {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Gc(command) => command.execute(),
            Self::Fsck(command) => command.execute(),
        }
    }
}
