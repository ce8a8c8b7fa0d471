//! The command line, and the one place where errors become exit statuses.

mod checker;
mod checks;
mod contract;
mod history;
mod outline;
mod preferences;
mod setup;
mod sharing;
mod upkeep;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{
    CommandFactory, Parser, Subcommand,
    error::{ContextKind, ContextValue},
};

/// Signed receipts for tests and checks: rerun only what changed.
#[derive(Parser)]
#[command(name = "click", version)]
#[command(after_help = "Examples:
  click run -- pytest -q    run a check, or reuse its result
  click install             send your agent's checks through Click
  click log                 see what ran, what was reused, and why")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Checks(checks::Command),
    #[command(flatten)]
    History(history::Command),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Preferences(preferences::Command),
    #[command(flatten)]
    Contract(contract::Command),
    #[command(flatten)]
    Outline(outline::Command),
    #[command(flatten)]
    Sharing(sharing::Command),
    #[command(flatten)]
    Upkeep(upkeep::Command),
    #[command(flatten)]
    Checker(checker::Command),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  click completions bash > ~/.local/share/bash-completion/completions/click"
    )]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn execute(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Checks(command) => command.execute(),
            Self::History(command) => command.execute(),
            Self::Setup(command) => command.execute(),
            Self::Preferences(command) => command.execute(),
            Self::Contract(command) => command.execute(),
            Self::Outline(command) => command.execute(),
            Self::Sharing(command) => command.execute(),
            Self::Upkeep(command) => command.execute(),
            Self::Checker(command) => command.execute(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "click", &mut script);
                io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// The exit status of Click's own errors, by subcommand. `run` must not pass for a test result,
/// and a host takes 2 from a hook as a refusal.
fn failure_status(usage: bool) -> u8 {
    match std::env::args_os().nth(1) {
        Some(name) if name == "run" => 125,
        Some(name) if name == "hook" => 0,
        _ if usage => 2,
        _ => 1,
    }
}

/// Agents wait for `run` and `hook` at every call, and describing all other commands takes longer than
/// either needs for itself.
fn parse() -> clap::error::Result<Command> {
    fn among<T: Subcommand>() -> clap::error::Result<T> {
        T::from_arg_matches_mut(&mut T::augment_subcommands(clap::Command::new("click")).try_get_matches()?)
    }
    match std::env::args_os().nth(1) {
        Some(name) if name == "run" => among().map(Command::Checks),
        Some(name) if name == "hook" => among().map(Command::Setup),
        _ => Cli::try_parse().map(|cli| cli.command).map_err(suggest_run),
    }
}

/// `click pytest` most likely means `click run -- pytest`.
fn suggest_run(mut error: clap::Error) -> clap::Error {
    let first = std::env::args_os().nth(1).unwrap_or_default().to_string_lossy().into_owned();
    if error.get(ContextKind::InvalidSubcommand) == Some(&ContextValue::String(first.clone()))
        && which::which(&first).is_ok()
    {
        error.remove(ContextKind::SuggestedSubcommand);
        let tip = format!("to run or reuse it, write: click run -- {first} ...");
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

pub fn main() -> ExitCode {
    // A helper stands between a runner and its tests, so nothing about its process may be set up.
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if let Some(status) = words.strip_prefix(&["helper".into()]).and_then(crate::runners::run_helper) {
        return status;
    }
    #[cfg(unix)]
    crate::engine::file_size::survive_limit();
    start_tracing();
    let command = match parse() {
        Ok(command) => command,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { failure_status(true) } else { 0 });
        }
    };
    command.execute().unwrap_or_else(|error| {
        let reader_left =
            error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if !reader_left {
            let _ = writeln!(io::stderr(), "click: {error:#}");
        }
        ExitCode::from(failure_status(false))
    })
}

fn start_tracing() {
    if let Ok(level) = std::env::var("CLICK_LOG") {
        tracing_subscriber::fmt()
            .with_max_level(level.parse().unwrap_or(tracing::Level::DEBUG))
            .with_timer(tracing_subscriber::fmt::time::uptime())
            .with_writer(io::stderr)
            .init();
    }
}
