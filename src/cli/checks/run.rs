//! `click run`.

use std::{ffi::OsString, path::Path, process::ExitCode};

use crate::{
    engine::{self, Options, Shard},
    host,
    settings::OutputStyle,
};

/// Run a command, or reuse its result while that provably holds
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click run -- pytest -q
  click run --output full -- npm test | tail
  click run --force -- cargo test

It exits with the command's status, and with 125 for a mistake in its own arguments.")]
pub struct Run {
    /// Run it whole, as typed, whatever the receipts say
    #[arg(long)]
    force: bool,
    /// Run or reuse a suite as one command
    #[arg(long)]
    no_split: bool,
    /// Skip the JS/TS test files that have no history and do not import the uncommitted changes
    #[arg(long, conflicts_with_all = ["force", "no_split", "shard"])]
    narrow: bool,
    /// Run only this share of the suite, as in 2/4
    #[arg(long, value_name = "K/N", conflicts_with_all = ["force", "no_split"])]
    shard: Option<Shard>,
    /// How a reused pass is shown: one line, or the recorded output
    #[arg(long, value_name = "STYLE")]
    output: Option<OutputStyle>,
    /// Leave what is not a check untouched, and apply the rules for agents
    #[arg(long)]
    auto: bool,
    /// Names the agent's shell line, so that a check that it repeats runs each time
    #[arg(long, hide = true, requires = "auto")]
    line: Option<String>,
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Run {
    pub fn execute(self) -> ExitCode {
        let options = Options {
            force: self.force,
            auto: self.auto,
            output: self.output,
            no_split: self.no_split,
            narrow: self.narrow,
            shard: self.shard,
        };
        let asker = |root: &Path| host::asker_in_line(root, &self.command, self.line.as_deref());
        engine::end_like(engine::run(&self.command, &options, asker))
    }
}
