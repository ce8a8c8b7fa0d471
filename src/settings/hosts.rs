//! Where the hosts keep their own settings.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::model::hook::Host;

const CLAUDE_MANAGED: [&str; 3] =
    ["/etc/claude-code", "/Library/Application Support/ClaudeCode", r"C:\Program Files\ClaudeCode"];

pub fn user_folder(host: Host) -> Option<PathBuf> {
    let (variable, name) = match host {
        Host::Claude => ("CLAUDE_CONFIG_DIR", ".claude"),
        Host::Codex => ("CODEX_HOME", ".codex"),
    };
    env::var_os(variable).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(name)))
}

/// The folder in which Claude Code was started, as it tells its hooks.
pub fn claude_project() -> Option<PathBuf> {
    env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from)
}

/// Every folder whose settings may apply in `cwd`: the user's, the machine's and the project's.
pub fn settings_folders(host: Host, cwd: &Path) -> Vec<PathBuf> {
    let (machine, name, start) = match host {
        Host::Claude => (&CLAUDE_MANAGED[..], ".claude", claude_project()),
        Host::Codex => (&["/etc/codex"][..], ".codex", None),
    };
    let projects = cwd.ancestors().chain(start.as_deref()).map(|folder| folder.join(name));
    user_folder(host).into_iter().chain(machine.iter().map(PathBuf::from)).chain(projects).collect()
}

/// A variable that a host may have set. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
