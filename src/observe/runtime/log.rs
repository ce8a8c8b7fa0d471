//! The files through which probes speak. Sandboxes refuse sockets, and Windows has no named pipe in a folder.
//!
//! Each record is appended to `log` in one write: a process id, a thread, a verb and its fields. The length of
//! `heard` says how much of the log has been handled, which is what a probe waits for. A probe that loses a
//! record deletes `heard`, and so does Click at a record that makes no sense.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

const BETWEEN_FIELDS: &[u8] = b"\0 ";
const AFTER_RECORD: &[u8] = b"\0\n";
const HEARD: &str = "heard";

pub struct Log {
    file: File,
    heard: File,
    /// The start of a record that has not been read whole.
    rest: Vec<u8>,
    taken: u64,
}

impl Log {
    pub fn create(folder: &Path) -> io::Result<Self> {
        fs::create_dir(folder)?;
        File::create_new(folder.join("log"))?;
        let (file, heard) = (File::open(folder.join("log"))?, File::create_new(folder.join(HEARD))?);
        Ok(Self { file, heard, rest: Vec::new(), taken: 0 })
    }

    /// The whole records that have come since the last call.
    pub fn take(&mut self) -> io::Result<Vec<u8>> {
        self.file.read_to_end(&mut self.rest)?;
        let end = self.rest.rfind(AFTER_RECORD).map_or(0, |at| at + AFTER_RECORD.len());
        let rest = self.rest.split_off(end);
        self.taken += end as u64;
        Ok(std::mem::replace(&mut self.rest, rest))
    }

    /// Lets the probes that wait for those records go on.
    pub fn acknowledge(&self) -> io::Result<()> {
        self.heard.set_len(self.taken)
    }
}

pub fn records(bytes: &[u8]) -> impl Iterator<Item = Vec<&[u8]>> {
    let whole = bytes.split_str(AFTER_RECORD).filter(|record| !record.is_empty());
    whole.map(|record| record.split_str(BETWEEN_FIELDS).collect())
}

pub fn is_whole(folder: &Path) -> bool {
    folder.join(HEARD).exists()
}

/// No probe waits any more, and none that outlives the run tells of anything.
pub fn close(folder: &Path) {
    let _ = fs::remove_file(folder.join(HEARD));
}

/// Where a probe finds what Click has to say to the record with this token.
pub fn reply_file(folder: &Path, token: &[u8]) -> Option<PathBuf> {
    let is_plain = token.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-');
    is_plain.then(|| folder.join(format!("reply-{}", token.as_bstr())))
}

pub fn number<T: std::str::FromStr>(field: &[u8]) -> Option<T> {
    field.to_str().ok()?.parse().ok()
}
