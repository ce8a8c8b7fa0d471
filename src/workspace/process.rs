//! What the system says of a process.

use std::ffi::OsString;

/// It comes from `/proc`, on systems that have one.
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
        std::iter::successors(Self::read(id), |process| Self::read(process.parent)).take(MOST)
    }
}

#[cfg(target_os = "linux")]
impl Process {
    /// `None` once it has ended.
    pub fn read(id: u32) -> Option<Self> {
        // The observer asks this of many processes, and a handle on each would cost two more calls.
        let stat = <procfs::process::Stat as procfs::FromRead>::from_file(format!("/proc/{id}/stat")).ok()?;
        let parent = stat.ppid.cast_unsigned();
        (stat.state != 'Z').then_some(Self { id, parent, program: stat.comm, started: stat.starttime })
    }

    /// The `/proc` of an outer namespace lists an id for each level. A call takes its ids for other processes.
    pub fn ids_are_ours() -> bool {
        let status = <procfs::process::Status as procfs::FromRead>::from_file("/proc/self/status");
        status.is_ok_and(|status| status.nspid.is_some_and(|ids| ids == [std::process::id().cast_signed()]))
    }

    /// None under a foreign `/proc`.
    pub fn all() -> impl Iterator<Item = Self> {
        let all =
            procfs::process::all_processes().into_iter().filter(|_| Self::ids_are_ours()).flatten().flatten();
        all.filter_map(|process| Self::read(process.pid.cast_unsigned()))
    }

    /// The value with which it was started.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        procfs::process::Process::new(self.id.cast_signed())
            .ok()?
            .environ()
            .ok()?
            .remove(std::ffi::OsStr::new(name))
    }
}

#[cfg(not(target_os = "linux"))]
impl Process {
    pub fn read(_id: u32) -> Option<Self> {
        None
    }

    pub fn all() -> impl Iterator<Item = Self> {
        std::iter::empty()
    }

    pub fn variable(&self, _name: &str) -> Option<OsString> {
        None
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
