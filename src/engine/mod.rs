//! A request from start to end: plan, execute, record and print.
//!
//! Click's own trouble never fails a request. It costs the reuse or the receipt, with a line that
//! says so, and the command runs all the same.

mod audit;
mod console;
mod entries;
mod estimate;
mod execute;
mod explain;
mod helpers;
mod job;
mod kept;
mod payoff;
mod process;
mod record;
mod replay;
mod request;
mod scanner;
mod seal;
mod session;
mod shard;
mod shortcut;
mod shorten;
mod streams;
mod subject;
mod tests;
mod unseen;
mod view;

use std::{ffi::OsString, path::Path};

pub use audit::{Audit, Audited, audit};
pub use explain::{Explained, Forecast, holds_whole, status, why};
pub use payoff::is_recording_paused;
#[cfg(unix)]
pub use process::file_size;
pub use process::{end_like, pass_through};
pub use session::{observer_off, why_runtime_observer};
pub use shard::Shard;
pub use subject::check_of;
pub use tests::{Claim, message_of};

use self::{console::Console, session::Session, subject::Subject};
use crate::{
    model::{Exit, hook::Host},
    observe,
    runners::{self, Recognition},
    settings::{Home, Mode, OutputStyle},
    workspace::{Workspace, find_root},
};

/// Who asks.
#[derive(Clone, Debug)]
pub struct Asker {
    pub agent: String,
    pub host: Option<Host>,
    /// It is a turn of a loop, or the agent's second try after a reuse, so only a real run answers.
    pub repeated: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub force: bool,
    /// The command was intercepted: leave it alone unless it is a check.
    pub auto: bool,
    pub output: Option<OutputStyle>,
    pub no_split: bool,
    /// Skip the JS and TS tests that neither import the uncommitted changes nor have a history.
    pub narrow: bool,
    pub shard: Option<Shard>,
}

/// Runs or reuses a command. If it is not to be recorded, it replaces this process where it can.
pub fn run(argv: &[OsString], options: &Options, asker: impl FnOnce(&Path) -> Asker) -> Exit {
    let mut console = Console::new();
    let untouched = |console: &Console, why: Option<String>| {
        why.filter(|_| !options.auto).inspect(|why| console.say(format_args!("not recorded: {why}")));
        pass_through(argv)
    };
    let Ok(folder) = std::env::current_dir() else {
        return untouched(&console, Some("the current folder cannot be read".into()));
    };
    let Some(root) = find_root(&folder) else {
        return untouched(&console, Some("this folder is not in a git repository".into()));
    };
    helpers::remove_from_workspace(&root);
    let recognition = runners::recognise(argv, &folder);
    if options.auto && !is_intercepted(&recognition, argv, &root) {
        return untouched(&console, None);
    }
    let home = Home::locate();
    let mode = home.mode(&root).ok();
    // An outer Click must see all that this command reads, so no receipt may stand in for it.
    if mode == Some(Mode::Off) || process::is_nested() || observe::is_observed() {
        return untouched(&console, None);
    }

    let asker = asker(&root);
    let settings = home.settings();
    console.configure(options, &settings, asker.host, &recognition);
    let not_recorded = |error: anyhow::Error| {
        console.say(format_args!("not recorded: {error:#}"));
        pass_through(argv)
    };
    let mut session = match Session::open(&root, &home, settings, asker, &console) {
        Ok(session) => session,
        Err(error) => return not_recorded(error),
    };
    session.needs_every_test_run = options.no_split;
    // Starting a program that cannot be found or read gives the error and status that a shell would.
    let Ok(subject) = Subject::new(&session, argv, &folder, recognition) else {
        return pass_through(argv);
    };
    if let Some(exit) = shortcut::answer(&session, &subject, options) {
        return exit;
    }
    let snapshot = match session.workspace.snapshot() {
        Ok(snapshot) => snapshot,
        Err(error) => return not_recorded(error),
    };
    let exit = request::answer(&session, &subject, snapshot, options);
    session.close();
    exit
}

fn is_intercepted(recognition: &Recognition, argv: &[OsString], root: &Path) -> bool {
    match recognition {
        Recognition::Check(_) => true,
        Recognition::Untouched { .. } => false,
        Recognition::Unknown => {
            root.join(crate::reuse::POLICY_PATH).exists()
                && Workspace::open(root).is_ok_and(|workspace| workspace.policy().0.names(argv))
        }
    }
}
