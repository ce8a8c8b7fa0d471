use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{
    model::{Reason, Time},
    report::{Filter, Layout, parse_since, print_log},
    workspace::require_root,
};

/// List the requests of this workspace, newest first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click log --oneline -n 10
  click log --since 2h --reason input-changed --command pytest
  click log --json | jq .saved_ms")]
pub struct Args {
    /// Show at most this many
    #[arg(short = 'n', long, value_name = "N")]
    max_count: Option<usize>,
    /// Show those after a moment, such as 2h, "3 days ago", today or 2026-01-31
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Time>,
    /// Show those with one of these reason codes
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = reason_code())]
    #[arg(hide_possible_values = true)]
    reason: Vec<Reason>,
    /// Show those whose command line contains this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    command: Option<String>,
    /// Show those of agents whose name contains this text
    #[arg(long, value_name = "TEXT")]
    agent: Option<String>,
    /// Show those that failed
    #[arg(long)]
    failed: bool,
    /// Also show edits, helps and contract steps
    #[arg(long)]
    all: bool,
    /// Print one line for each
    #[arg(long)]
    oneline: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    screen: super::ScreenArgs,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<()> {
        let Self { max_count: limit, since, reason: reasons, command, agent, failed, all: events, .. } = self;
        let filter = Filter { limit, since, reasons, command, agent, failed, events };
        let layout = match (self.json, self.oneline) {
            (true, _) => Layout::Json,
            (_, true) => Layout::Oneline,
            _ => Layout::Full,
        };
        print_log(&require_root()?, &filter, layout, self.screen.into())
    }
}

fn reason_code() -> impl TypedValueParser<Value = Reason> {
    PossibleValuesParser::new(Reason::ALL.iter().map(|reason| reason.code())).try_map(|code| {
        Reason::ALL.iter().copied().find(|reason| reason.code() == code).ok_or("no such code")
    })
}
