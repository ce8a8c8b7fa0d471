//! `click why` and `click status`.

use std::{ffi::OsString, io::Write};

use crate::{engine, report::forecast};

/// Say what a command would run and why, without running it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  click why -- pytest -q")]
pub struct Why {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

/// List the recent checks, and whether each result still holds
#[derive(clap::Args)]
pub struct Status {
    /// Print one JSON object a check
    #[arg(long)]
    json: bool,
}

impl Why {
    pub fn execute(self) -> anyhow::Result<()> {
        let write = if self.json { forecast::write_json } else { forecast::write_why };
        Ok(write(&mut anstream::stdout(), &engine::why(&self.command)?)?)
    }
}

impl Status {
    pub fn execute(self) -> anyhow::Result<()> {
        let (checks, mut out) = (engine::status()?, anstream::stdout());
        if checks.is_empty() && !self.json {
            writeln!(out, "No check has run here yet. Start with: click run -- YOUR TEST COMMAND")?;
        }
        let write = if self.json { forecast::write_json } else { forecast::write_status };
        Ok(checks.iter().try_for_each(|check| write(&mut out, check))?)
    }
}
