//! Processes from a Tool Help snapshot.

use std::os::windows::io::{AsRawHandle, HandleOrInvalid, HandleOrNull, OwnedHandle};

use windows_sys::Win32::{
    Foundation::{FALSE, FILETIME},
    System::{
        Diagnostics::ToolHelp::{
            CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
        },
        Threading::{GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION},
    },
};

use super::Process;

impl Process {
    /// `None` once it has ended. The program is in lower case and without `.exe`.
    pub fn read(id: u32) -> Option<Self> {
        let entry = entry_of(id)?;
        let file = String::from_utf16_lossy(entry.szExeFile.split(|&unit| unit == 0).next()?).to_lowercase();
        let program = file.trim_end_matches(".exe").to_owned();
        Some(Self { id, parent: entry.th32ParentProcessID, program, started: start_of(id)? })
    }

    /// A snapshot does not hold them.
    pub fn arguments(&self) -> Option<Vec<String>> {
        None
    }
}

fn entry_of(id: u32) -> Option<PROCESSENTRY32W> {
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..<_>::default() };
    // SAFETY: the new handle has no other owner, and the calls fill in an entry that knows its size.
    unsafe {
        let snapshot = HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
        let snapshot = OwnedHandle::try_from(snapshot).ok()?;
        let mut has_entry = Process32FirstW(snapshot.as_raw_handle(), &raw mut entry) != FALSE;
        while has_entry && entry.th32ProcessID != id {
            has_entry = Process32NextW(snapshot.as_raw_handle(), &raw mut entry) != FALSE;
        }
        has_entry.then_some(entry)
    }
}

fn start_of(id: u32) -> Option<u64> {
    let mut times = [FILETIME::default(); 4];
    let [created, ended, kernel, user] = &mut times;
    // SAFETY: the new handle has no other owner, and the call fills in the four times.
    let is_read = unsafe {
        let process =
            HandleOrNull::from_raw_handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id));
        let process = OwnedHandle::try_from(process).ok()?;
        GetProcessTimes(process.as_raw_handle(), created, ended, kernel, user) != FALSE
    };
    is_read.then(|| u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime))
}
