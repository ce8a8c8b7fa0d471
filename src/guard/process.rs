//! This process's ancestors, each named by its id and its start, since ids are used again.

use crate::{model::hook::Host, workspace::Process};

fn name(process: Process) -> String {
    format!("process {} since {}", process.id, process.started)
}

pub fn ancestors() -> impl Iterator<Item = String> {
    Process::lineage(std::process::id()).skip(1).map(name)
}

/// The host that started this hook, unless something else did.
pub fn host(host: Host) -> Option<String> {
    let starter = Process::starter()?;
    let is_host = starter.program.starts_with(host.name())
        || std::env::var("CLAUDE_PID").is_ok_and(|id| id == starter.id.to_string());
    is_host.then(|| name(starter))
}
