//! This process's ancestors, each named by its id and its start, since ids are used again.

use crate::model::hook::Host;

const MAX_ANCESTORS: usize = 256;

struct Process {
    id: u32,
    parent: u32,
    program: String,
    started: u64,
}

impl Process {
    /// See proc_pid_stat(5). The program's name, in brackets, may hold anything.
    fn read(id: u32) -> Option<Self> {
        let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let (program, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let mut fields = rest.split(' ');
        let (parent, started) = (fields.nth(1)?.parse().ok()?, fields.nth(17)?.parse().ok()?);
        Some(Self { id, parent, program: program.to_owned(), started })
    }

    fn name(self) -> String {
        format!("process {} since {}", self.id, self.started)
    }
}

fn lineage() -> impl Iterator<Item = Process> {
    let parent = Process::read(std::os::unix::process::parent_id());
    std::iter::successors(parent, |process| Process::read(process.parent)).take(MAX_ANCESTORS)
}

pub fn ancestors() -> impl Iterator<Item = String> {
    lineage().map(Process::name)
}

/// The host that started this hook, unless something else did.
pub fn host(host: Host) -> Option<String> {
    let starter = lineage().find(|it| !["sh", "bash", "dash", "zsh"].contains(&it.program.as_str()))?;
    let is_host = starter.program.starts_with(host.name())
        || std::env::var("CLAUDE_PID").is_ok_and(|id| id == starter.id.to_string());
    is_host.then(|| starter.name())
}
