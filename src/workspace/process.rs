//! What `/proc` says of a process, on systems that have one.

use std::ffi::OsString;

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

    pub fn all() -> impl Iterator<Item = Self> {
        let all = procfs::process::all_processes().into_iter().flatten().flatten();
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
