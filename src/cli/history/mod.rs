//! Reading the log.

mod dashboard;
mod log;
mod show;

use std::{path::Path, process::ExitCode};

use crate::{
    report::{Colour, Screen},
    store::Store,
    workspace::Workspace,
};

#[derive(clap::Subcommand)]
pub enum Command {
    Log(log::Args),
    Show(show::Args),
    Dashboard(dashboard::Args),
}

impl Command {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Log(args) => args.execute(),
            Self::Show(args) => args.execute(),
            Self::Dashboard(args) => args.execute(),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

/// A request can have been answered from a receipt in another worktree's store.
fn store_with_siblings(root: &Path) -> Store {
    let siblings = Workspace::open(root).map(|workspace| workspace.siblings());
    Store::open(root).with_siblings(siblings.unwrap_or_default())
}

#[derive(clap::Args)]
struct ScreenArgs {
    /// When to use colour
    #[arg(long, value_name = "WHEN", value_enum, default_value_t)]
    color: Colour,
    /// Do not use a pager
    #[arg(long)]
    no_pager: bool,
}

impl From<ScreenArgs> for Screen {
    fn from(args: ScreenArgs) -> Self {
        Self { colour: args.color, pager: !args.no_pager }
    }
}
