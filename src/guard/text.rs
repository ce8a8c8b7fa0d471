//! What Guarded mode says to the user and to the agent.

use std::{fmt::Display, path::Path};

use super::{paths, state::State};
use crate::{
    model::{
        Check, bytes_of,
        contract::Contract,
        text::{Inert, some_of},
    },
    shell,
    store::Record,
    workspace::find_program,
};

/// How an agent calls this program: another `click` may come first on `PATH`, or none.
pub fn click() -> String {
    let own = std::env::current_exe().map(|own| paths::resolve(&own)).ok();
    let found = find_program("click".as_ref(), Path::new("/")).map(|found| paths::resolve(&found));
    match own {
        Some(own) if Some(&own) != found.as_ref() => shell::join([own.to_string_lossy()]),
        _ => "click".to_owned(),
    }
}

pub fn short_id(contract: &Contract) -> String {
    contract.object_id().short()
}

pub fn some_paths(paths: &[impl Display]) -> String {
    Inert(some_of(paths, 8)).to_string()
}

fn command(check: &Check, root: &Path) -> String {
    shell::join(check.argv_at(bytes_of(root)).iter().map(ToString::to_string))
}

pub fn check(check: &Check, root: &Path) -> String {
    let place = if check.folder.is_empty() { String::new() } else { format!("  (in {})", check.folder) };
    Inert(command(check, root) + &place).to_string()
}

/// The line that runs a check whole, from any folder.
pub fn whole_run(check: &Check, root: &Path) -> String {
    let folder: std::path::PathBuf = root.join(check.folder.to_string()).components().collect();
    let folder = shell::join([folder.to_string_lossy()]);
    format!("cd {folder} && {} run --no-split -- {}", click(), command(check, root))
}

/// The terms, one a line.
pub fn terms(contract: &Contract, root: &Path) -> String {
    let mut rows = vec![("Goal", contract.goal.clone()), ("Change", contract.allow.join(", "))];
    rows.extend((!contract.deny.is_empty()).then(|| ("Not", contract.deny.join(", "))));
    rows.extend(contract.keep.iter().map(|text| ("Keep", text.clone())));
    rows.extend(contract.checks.iter().map(|it| ("Check", check(it, root))));
    let row = |(name, text): &(&str, String)| format!("  {:<8}{text}", format!("{name}:"));
    rows.iter().map(row).collect::<Vec<_>>().join("\n")
}

/// A staged contract, for the user.
pub fn proposal(contract: &Contract, root: &Path) -> String {
    let id = short_id(contract);
    format!(
        "Click contract {id} is staged\n{}\nTo accept it, reply `approve` or run `click contract approve {id}` in \
         your own terminal. To drop it, reply `cancel`.",
        terms(contract, root)
    )
}

pub const WAIT: &str = "End your turn now: only the user can approve it, with a later prompt.";

pub fn how_to_stage() -> String {
    format!(
        "`{} contract stage --goal 'TEXT' --allow 'GLOB'... --check 'CMD'...` (also --deny 'GLOB' and --keep \
         'what must stay true'; globs start at the workspace's root)",
        click()
    )
}

/// The next step of an agent that has no approved contract.
pub fn how_to_get_approval(state: &State) -> String {
    match (&state.staged, &state.ended) {
        (Some(staged), _) => format!("Contract {} is staged. {WAIT}", short_id(&staged.contract)),
        (None, ended) => {
            let fulfilled = ended.as_ref().filter(|ended| ended.fulfilled);
            let last =
                fulfilled.map(|it| format!("Contract {} is fulfilled and closed. ", short_id(&it.contract)));
            format!(
                "{}Stage a contract with {}, then end your turn so that the user can approve it.",
                last.unwrap_or_default(),
                how_to_stage()
            )
        }
    }
}

pub fn in_force(contract: &Contract, root: &Path) -> String {
    let runs: Vec<_> = contract.checks.iter().map(|it| format!("  {}", whole_run(it, root))).collect();
    format!(
        "Click contract {} is approved\n{}\nChange only those paths. After the last edit, run each check whole, \
         exactly so:\n{}",
        short_id(contract),
        terms(contract, root),
        runs.join("\n")
    )
}

/// All that an agent with no memory needs to know.
pub fn briefing(state: &State, root: &Path) -> String {
    let mut parts = vec!["This workspace is in Click's Guarded mode.".to_owned()];
    parts.push(match &state.approved {
        Some(approved) => in_force(&approved.contract, root),
        None => {
            "You may read and run checks. To change anything you need a contract that the user has approved."
                .to_owned()
        }
    });
    match &state.staged {
        Some(staged) => {
            parts.push(format!("Contract {} waits for the user's approval.", short_id(&staged.contract)))
        }
        None if state.approved.is_none() => parts.push(how_to_get_approval(state)),
        None => {}
    }
    if !state.breaches.is_empty() {
        parts.push(breach(&state.breached_paths()));
    }
    parts.join("\n")
}

pub fn strayed(paths: &[String]) -> String {
    format!("Changed outside the contract: {}.", some_paths(paths))
}

pub const HOW_TO_UNDO: &str = "Click has reverted nothing, and denies other changes until each path is back as it \
    was before the call that changed it, or the user approves a contract that covers it. An edit, `rm` or \
    `git restore` of only those paths is allowed; mind that `git restore` also discards the user's uncommitted work.";

pub fn breach(paths: &[String]) -> String {
    format!("{} {HOW_TO_UNDO}", strayed(paths))
}

pub fn trouble(error: &anyhow::Error) -> String {
    format!(
        "Click's Guarded mode cannot use its state, and denies all changes: {error:#}. The way out is the user's, in \
         their own terminal: `click contract cancel` starts afresh, and `click mode evidence` leaves Guarded mode."
    )
}
