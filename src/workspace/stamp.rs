//! What `stat` says of a file, enough to tell that it has not been touched.

use std::{
    fs::{FileType, Metadata},
    time::{SystemTime, UNIX_EPOCH},
};

use crate::model::EntryKind;

/// Times are nanoseconds since the epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
    /// The permission bits.
    pub mode: u32,
}

impl Stamp {
    /// Whether `changed` is a time that no program can set back.
    pub const HAS_CHANGE_TIME: bool = cfg!(unix);

    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let nanos = |seconds: i64, nanos: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(nanos);
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.len(),
            modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
            mode: metadata.mode() & 0o7777,
        }
    }

    #[cfg(not(unix))]
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, Self::nanos);
        let mode = if metadata.permissions().readonly() { 0o444 } else { 0o644 };
        Self { device: 0, inode: 0, size: metadata.len(), modified, changed: modified, mode }
    }

    pub fn nanos(time: SystemTime) -> i64 {
        time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
    }

    pub fn now() -> i64 {
        Self::nanos(SystemTime::now())
    }

    /// Whether a write at `moment` could leave this stamp as it is, because the file system's
    /// clock has not ticked since the last one. Git calls such an entry racy.
    pub fn is_racy_at(&self, moment: i64) -> bool {
        const SECOND: i64 = 1_000_000_000;
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { SECOND / 40 };
        self.changed.saturating_add(tick) > moment
    }
}

pub fn kind_of(file_type: FileType) -> EntryKind {
    if file_type.is_file() {
        EntryKind::File
    } else if file_type.is_dir() {
        EntryKind::Directory
    } else if file_type.is_symlink() {
        EntryKind::Symlink
    } else {
        EntryKind::Special
    }
}
