//! What `stat` says of a file, enough to tell that it has not been touched.

#[cfg(windows)]
mod windows;

use std::{
    fs::{File, FileType, Metadata},
    io,
    path::Path,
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
    /// A byte each for its user and its group. 0 stands for this process's own, whoever that is.
    pub owner: u16,
}

impl Stamp {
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
            owner: owner_code(metadata.uid(), metadata.gid()),
        }
    }

    /// Windows' metadata has no change time, and that of a listing can lag behind the file.
    #[cfg(windows)]
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, Self::nanos);
        let mode = if metadata.permissions().readonly() { 0o444 } else { 0o644 };
        Self { device: 0, inode: 0, size: metadata.len(), modified, changed: modified, mode, owner: 0 }
    }

    /// As [`Stamp::of`], for the metadata of `path`, but with the change time on Windows too.
    pub fn with_change_time(path: &Path, metadata: &Metadata) -> Self {
        Self::of(metadata).completed(path, metadata.is_symlink())
    }

    /// With the change time of the file or link at `path`, if this stamp lacks one.
    pub(super) fn completed(self, path: &Path, is_link: bool) -> Self {
        #[cfg(windows)]
        if !self.has_change_time() {
            return windows::of_path(path, is_link).unwrap_or(self);
        }
        let _ = (path, is_link);
        self
    }

    pub(super) fn of_open(file: &File) -> io::Result<Self> {
        #[cfg(windows)]
        if let Some(stamp) = windows::of_open(file) {
            return Ok(stamp);
        }
        Ok(Self::of(&file.metadata()?))
    }

    /// Whether `changed` is a time that every write moves, and that no ordinary program sets back.
    pub fn has_change_time(&self) -> bool {
        cfg!(unix) || self.inode != 0
    }

    /// The permission bits with the owner above them, as an input's state holds them.
    pub fn access(&self) -> u32 {
        self.mode | u32::from(self.owner) << 16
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

#[cfg(unix)]
fn owner_code(user: u32, group: u32) -> u16 {
    use rustix::process::{getegid, geteuid};
    static OWN: std::sync::LazyLock<(u32, u32)> =
        std::sync::LazyLock::new(|| (geteuid().as_raw(), getegid().as_raw()));
    let code = |id: u32, own: u32| if id == own { 0 } else { 1 + (id % 255) as u8 };
    u16::from_le_bytes([code(user, OWN.0), code(group, OWN.1)])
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
