//! The user's modes and settings.

mod config;
mod mode;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use crate::settings::Home;

#[derive(clap::Subcommand)]
pub enum Command {
    Mode(mode::Args),
    Config(config::Args),
}

impl Command {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let home = Home::locate();
        match self {
            Self::Mode(args) => args.execute(&home),
            Self::Config(args) => args.execute(&home),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn warn_of_problems(home: &Home) {
    for problem in home.settings().problems {
        let _ = writeln!(io::stderr(), "click: warning: {problem}");
    }
}
