//! `click audit`.

use std::{ffi::OsString, process::ExitCode};

use crate::{engine, host, report::forecast, workspace::require_root};

/// Run for real every test or command that would be reused, and report any disagreement
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  click audit -- pytest -q\n\nIt exits with 1 if a real run disagrees with its receipt."
)]
pub struct Audit {
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Audit {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let audited = engine::audit(&self.command, &host::asker(&require_root()?, &self.command).agent)?;
        forecast::write_audit(&mut anstream::stdout(), &audited)?;
        Ok(if audited.agrees() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
