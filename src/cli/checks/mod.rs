//! Running checks and asking about them.

mod audit;
mod forecast;
mod init;
mod run;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Run),
    Why(forecast::Why),
    Status(forecast::Status),
    Audit(audit::Audit),
    Init(init::Init),
    /// Answer the observer's calls for a daemon that outlived its run
    #[command(hide = true)]
    Respond,
}

impl Command {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Run(command) => return Ok(command.execute()),
            Self::Audit(command) => return command.execute(),
            Self::Why(command) => command.execute()?,
            Self::Status(command) => command.execute()?,
            Self::Init(command) => command.execute()?,
            Self::Respond => crate::observe::respond_until_hangup(),
        }
        Ok(ExitCode::SUCCESS)
    }
}
