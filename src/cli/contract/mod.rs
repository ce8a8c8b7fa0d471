//! Guarded mode's contracts.

mod stage;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use crate::{guard, host, settings::Home, workspace::require_root};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Stage, show, approve or cancel the contract of Guarded mode
    #[command(after_help = "Examples:
  click contract stage --goal 'Fix the rounding' --allow 'src/**' --check 'pytest -q'
  click contract show
  click contract approve")]
    Contract {
        #[command(subcommand)]
        action: Option<Action>,
    },
}

#[derive(clap::Subcommand)]
pub enum Action {
    Stage(stage::Args),
    /// Print the contract, its state and the checks that are missing
    #[command(after_help = "Example:\n  click contract show --json")]
    Show {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Approve the staged contract, from your own terminal
    #[command(after_help = "Example:\n  click contract approve 3f2a9c1b07")]
    Approve {
        /// Approve it only if its id starts with this
        id: Option<String>,
    },
    /// End the staged contract and the one in force, from your own terminal; no file is reverted
    #[command(after_help = "Example:\n  click contract cancel")]
    Cancel,
}

impl Command {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let Self::Contract { action } = self;
        let (home, root) = (Home::locate(), require_root()?);
        let caller = || host::asker(&root, &[]).agent;
        let text = match action.unwrap_or(Action::Show { json: false }) {
            Action::Stage(args) => guard::stage(&home, &root, &caller(), args.into())?,
            Action::Show { json: true } => serde_json::to_string(&guard::status(&home, &root)?)?,
            Action::Show { json: false } => guard::status(&home, &root)?.to_string(),
            Action::Approve { id } => guard::approve(&home, &root, &caller(), id.as_deref())?,
            Action::Cancel => guard::cancel(&home, &root, &caller())?,
        };
        writeln!(io::stdout(), "{}", text.trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}
