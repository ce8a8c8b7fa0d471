//! This process's ancestors, each named by its id and its start, since ids are used again.

use crate::{model::hook::Host, workspace::Process};

fn name(process: Process) -> String {
    format!("process {} since {}", process.id, process.started)
}

fn lineage() -> impl Iterator<Item = Process> {
    Process::lineage(std::process::id()).skip(1)
}

pub fn ancestors() -> impl Iterator<Item = String> {
    lineage().map(name)
}

/// The host that started this hook, unless something else did.
pub fn host(host: Host) -> Option<String> {
    const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "pwsh", "powershell"];
    let starter = lineage().find(|it| !SHELLS.contains(&it.program.as_str()))?;
    let is_host = starter.program.starts_with(host.name())
        || std::env::var("CLAUDE_PID").is_ok_and(|id| id == starter.id.to_string());
    is_host.then(|| name(starter))
}
