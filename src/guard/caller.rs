//! Telling a guarded agent's process from the user's own.
//!
//! The hook denies a line that names a forbidden command. This catches the same command inside a
//! script: by the variables that hosts give their shells and by its ancestors.

use std::{
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::bail;

use super::process;
use crate::{
    model::{bytes_of, hook::Event, os_string_of},
    settings::{Home, Mode, hashed_name, hosts::variable, remove_idle, write_atomically},
    workspace::find_root,
};

const SESSION_VARIABLES: [&str; 3] = ["CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "CODEX_THREAD_ID"];
/// The hosts give these to a tool's shell, and not to a hook.
const TOOL_VARIABLES: [&str; 2] = ["CLAUDE_CODE_EXECPATH", "CODEX_TOOL_CALL_ID"];
const KEPT_FOR: Duration = Duration::from_hours(24 * 30);

/// Whether an agent's command started this hook, or the host that runs it.
pub(super) fn is_under_a_tool_call() -> bool {
    TOOL_VARIABLES.into_iter().any(|name| variable(name).is_some())
}

/// A file that names the guarded workspace of a conversation or of a host's process.
fn marker(home: &Home, name: &str) -> PathBuf {
    markers(home).join(hashed_name(name.as_bytes()))
}

fn markers(home: &Home) -> PathBuf {
    home.state_dir().join("guarded-agents")
}

/// Notes that this conversation is guarded, wherever its commands go. Returns whether that is news.
pub(super) fn note_guarded(event: &Event, home: &Home, root: &Path) -> bool {
    let note = |name: &str| {
        let marker = marker(home, name);
        !marker.exists() && write_atomically(&marker, bytes_of(root)).is_ok()
    };
    if process::host(event.host).is_some_and(|host| note(&host)) {
        remove_idle(&markers(home), KEPT_FOR);
    }
    note(&event.session)
}

/// `None` in the user's own terminal. Otherwise the guarded workspaces that the agent is known to work in.
fn agents_workspaces(home: &Home) -> Option<Vec<PathBuf>> {
    let sessions: Vec<_> = SESSION_VARIABLES.into_iter().filter_map(variable).collect();
    let names = sessions.iter().cloned().chain(process::ancestors());
    let read = |name: String| Some(PathBuf::from(os_string_of(&std::fs::read(marker(home, &name)).ok()?)));
    let roots: Vec<_> = names.filter_map(read).collect();
    let in_a_host = !sessions.is_empty() || variable("CLAUDECODE").is_some() || is_under_a_tool_call();
    (in_a_host || !roots.is_empty()).then_some(roots)
}

pub(super) fn is_agent(home: &Home) -> bool {
    agents_workspaces(home).is_some()
}

/// Fails if a guarded agent is the caller. `deed` completes "only the user can".
pub fn require_user(home: &Home, deed: &str) -> anyhow::Result<()> {
    let Some(roots) = agents_workspaces(home) else { return Ok(()) };
    let here = env::current_dir().ok().and_then(|folder| find_root(&folder));
    if roots.iter().chain(&here).any(|root| home.mode(root).unwrap_or(Mode::Guarded) == Mode::Guarded) {
        bail!(only_the_user(deed));
    }
    Ok(())
}

pub(super) fn only_the_user(deed: &str) -> String {
    format!(
        "In Guarded mode only the user can {deed}. End your turn and ask them: they can run the command in their \
         own terminal, or reply `approve`, `cancel` or `click mode evidence`."
    )
}
