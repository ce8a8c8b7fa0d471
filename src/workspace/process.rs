//! What the system says of a process.

/// It comes from `/proc`, on systems that have one.
pub struct Process {
    pub id: u32,
    pub parent: u32,
    pub program: String,
    /// With it an id names one process, although ids are used again.
    pub started: u64,
}

impl Process {
    /// `None` once it has ended. See proc_pid_stat(5); the name, in brackets, may hold anything.
    pub fn read(id: u32) -> Option<Self> {
        let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let (program, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let mut fields = rest.split(' ');
        fields.next().filter(|state| *state != "Z")?;
        let (parent, started) = (fields.next()?.parse().ok()?, fields.nth(17)?.parse().ok()?);
        Some(Self { id, parent, program: program.to_owned(), started })
    }

    /// The `/proc` of an outer namespace lists an id for each level. A call takes its ids for other processes.
    pub fn ids_are_ours() -> bool {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let ids = status.lines().find_map(|line| line.strip_prefix("NSpid:"));
        ids.is_some_and(|ids| ids.trim() == std::process::id().to_string())
    }

    /// None under a foreign `/proc`.
    pub fn all() -> impl Iterator<Item = Self> {
        let entries =
            std::fs::read_dir("/proc").into_iter().filter(|_| Self::ids_are_ours()).flatten().flatten();
        entries.filter_map(|entry| Self::read(entry.file_name().to_str()?.parse().ok()?))
    }

    /// This process and its ancestors.
    pub fn lineage(id: u32) -> impl Iterator<Item = Self> {
        const MOST: usize = 256;
        std::iter::successors(Self::read(id), |process| Self::read(process.parent)).take(MOST)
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
