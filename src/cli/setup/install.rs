use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::bail;

use super::{HostChoice, for_each};
use crate::{
    host::setup::{self, Finding},
    model::hook::Host,
    settings::Home,
};

const WHAT_TO_TRY: &str =
    "To try it, start a new conversation in a git repository, and ask the agent to run the tests,
change one function and run them again. Then `click log` shows what ran and what was reused.
If it shows nothing, `click doctor` says why.";

/// Install the plugin into Claude Code and Codex CLI, and create the signing key
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  click install\n  click install codex")]
pub struct Args {
    #[command(flatten)]
    hosts: HostChoice,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let home = Home::locate();
        let programs = self.hosts.to_change(&home)?;
        setup::prepare_home(&home)?;
        if programs.is_empty() {
            bail!(
                "neither `claude` nor `codex` is on PATH; the key is ready, and `click run` works without them"
            );
        }
        let status = for_each(&programs, |program| {
            setup::install(&home, program)?;
            let next = match program.host {
                Host::Claude => "It takes effect in new conversations.",
                Host::Codex => "Start `codex`, type `/hooks` and approve Click's hooks.",
            };
            Ok(writeln!(io::stdout(), "{}: installed. {next}", program.host.title())?)
        })?;
        if let Finding { text, fix: Some(fix), .. } = setup::binary() {
            writeln!(io::stdout(), "Note: {text}; {fix}.")?;
        }
        if status == ExitCode::SUCCESS {
            writeln!(io::stdout(), "\n{WHAT_TO_TRY}")?;
        }
        Ok(status)
    }
}
