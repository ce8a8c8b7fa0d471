//! Processes from `/proc`.

use std::ffi::OsString;

use super::Process;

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

    pub fn arguments(&self) -> Option<Vec<String>> {
        let bytes = std::fs::read(format!("/proc/{}/cmdline", self.id)).ok()?;
        Some(String::from_utf8_lossy(&bytes).split('\0').map(str::to_owned).collect())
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
