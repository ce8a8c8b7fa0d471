//! What the system says of a process.

#[cfg_attr(target_os = "linux", path = "process/linux.rs")]
#[cfg_attr(target_os = "macos", path = "process/macos.rs")]
#[cfg_attr(windows, path = "process/windows.rs")]
mod system;

pub struct Process {
    pub id: u32,
    pub parent: u32,
    pub program: String,
    /// With it an id names one process, although ids are used again.
    pub started: u64,
}

impl Process {
    /// This process and its ancestors.
    pub fn lineage(id: u32) -> impl Iterator<Item = Self> {
        const MOST: usize = 256;
        // Windows keeps the id of a parent that has ended, which a later process may have by now.
        let parent = |child: &Self| Self::read(child.parent).filter(|it| it.started <= child.started);
        std::iter::successors(Self::read(id), parent).take(MOST)
    }

    /// The nearest ancestor that is no shell. For a hook, that is the agent's host.
    pub fn starter() -> Option<Self> {
        const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "pwsh", "powershell"];
        Self::lineage(std::process::id()).skip(1).find(|it| !SHELLS.contains(&it.program.as_str()))
    }
}

/// The group of a process, or of this one for 0. It is 0 if its leader lies outside the process
/// namespace, as in a sandbox, which rustix takes to be impossible.
#[cfg(unix)]
pub fn process_group(id: i32) -> Option<i32> {
    // SAFETY: the call takes no pointer.
    Some(unsafe { libc::getpgid(id) }).filter(|group| *group >= 0)
}

/// The same for its session.
#[cfg(unix)]
pub fn process_session(id: i32) -> Option<i32> {
    // SAFETY: the call takes no pointer.
    Some(unsafe { libc::getsid(id) }).filter(|session| *session >= 0)
}
