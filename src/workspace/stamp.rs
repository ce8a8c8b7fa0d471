//! What `stat` says of a file, enough to tell that it has not been touched.

use std::{
    fs::{FileType, Metadata},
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
    /// Whether [`Stamp::of`] gives as `changed` a time that no program can set back.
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
            owner: owner_code(metadata.uid(), metadata.gid()),
        }
    }

    #[cfg(windows)]
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, Self::nanos);
        let mode = if metadata.permissions().readonly() { 0o444 } else { 0o644 };
        Self { device: 0, inode: 0, size: metadata.len(), modified, changed: modified, mode, owner: 0 }
    }

    /// As [`Stamp::of`], for the metadata of `path`, but with the change time on Windows too.
    pub fn with_change_time(path: &Path, metadata: &Metadata) -> Self {
        let stamp = Self::of(metadata);
        Self { changed: separate_change_time(path, metadata).unwrap_or(stamp.changed), ..stamp }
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

#[cfg(unix)]
fn separate_change_time(_: &Path, _: &Metadata) -> Option<i64> {
    None
}

/// NTFS keeps one, which the standard library does not give. FAT has none.
#[cfg(windows)]
fn separate_change_time(path: &Path, metadata: &Metadata) -> Option<i64> {
    use std::os::windows::{fs::OpenOptionsExt, io::AsRawHandle};

    use windows_sys::Win32::Storage::FileSystem::{
        FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES,
        FileBasicInfo, GetFileInformationByHandleEx,
    };

    /// Windows counts in steps of 100 ns from 1601.
    const STEPS_TO_1970: i64 = 116_444_736_000_000_000;
    let flags =
        FILE_FLAG_BACKUP_SEMANTICS | if metadata.is_symlink() { FILE_FLAG_OPEN_REPARSE_POINT } else { 0 };
    let file =
        std::fs::File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(flags).open(path).ok()?;
    let (mut info, size) = (FILE_BASIC_INFO::default(), size_of::<FILE_BASIC_INFO>() as u32);
    // SAFETY: the handle is open, and the buffer has the type and size that this class fills in.
    let is_read = unsafe {
        GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut info).cast(), size)
    };
    (is_read != 0 && info.ChangeTime > STEPS_TO_1970)
        .then(|| (info.ChangeTime - STEPS_TO_1970).saturating_mul(100))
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
