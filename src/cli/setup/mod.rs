//! Installing the plugin, and the hosts' entry point.

mod doctor;
mod hook;
mod install;
mod uninstall;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;

use crate::{guard, host::setup::Program, model::hook::Host, settings::Home};

#[derive(clap::Subcommand)]
pub enum Command {
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Hook(hook::Args),
}

impl Command {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Install(args) => args.execute(),
            Self::Uninstall(args) => args.execute(),
            Self::Doctor(args) => args.execute(),
            Self::Hook(args) => args.execute(),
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

#[derive(clap::Args)]
struct HostChoice {
    /// Only these hosts [default: those on PATH]
    #[arg(value_name = "HOST", ignore_case = true)]
    names: Vec<HostName>,
}

impl HostChoice {
    /// Fails for a guarded agent, whose hooks these are.
    fn to_change(&self, home: &Home) -> anyhow::Result<Vec<Program>> {
        guard::require_user(home, "change Click's hooks")?;
        if self.names.is_empty() {
            return Ok(Host::ALL.into_iter().filter_map(Program::find).collect());
        }
        let find =
            |host: Host| Program::find(host).with_context(|| format!("`{}` is not on PATH", host.name()));
        self.names.iter().map(|&name| find(name.into())).collect()
    }
}

/// One host's failure does not stop the work on the other.
fn for_each(programs: &[Program], work: impl Fn(&Program) -> anyhow::Result<()>) -> anyhow::Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    for program in programs {
        if let Err(error) = work(program) {
            writeln!(io::stderr(), "click: {}: {error:#}", program.host.title())?;
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
