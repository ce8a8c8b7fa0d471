//! Stamps from an open handle. NTFS and ReFS keep a change time and a file id, which the standard
//! library does not give. FAT has no change time, and gets no stamp here.

use std::{
    fs::File,
    os::windows::{fs::OpenOptionsExt, io::AsRawHandle},
    path::Path,
};

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_READONLY, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandle,
    GetFileInformationByHandleEx,
};

use super::Stamp;

/// Windows counts in steps of 100 ns from 1601.
const STEPS_TO_1970: i64 = 116_444_736_000_000_000;

/// A handle for attributes alone gets in no other program's way.
pub fn of_path(path: &Path, is_link: bool) -> Option<Stamp> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | if is_link { FILE_FLAG_OPEN_REPARSE_POINT } else { 0 };
    of_open(&File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(flags).open(path).ok()?)
}

pub fn of_open(file: &File) -> Option<Stamp> {
    let (mut times, mut facts) = (FILE_BASIC_INFO::default(), BY_HANDLE_FILE_INFORMATION::default());
    let (handle, size) = (file.as_raw_handle(), size_of::<FILE_BASIC_INFO>() as u32);
    // SAFETY: the handle is open, and each buffer has the type and size that its call fills in.
    let is_read = unsafe {
        GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut times).cast(), size) != 0
            && GetFileInformationByHandle(handle, &raw mut facts) != 0
    };
    let joined = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let nanos = |steps: i64| steps.saturating_sub(STEPS_TO_1970).max(0).saturating_mul(100);
    (is_read && times.ChangeTime > STEPS_TO_1970).then(|| Stamp {
        device: facts.dwVolumeSerialNumber.into(),
        inode: joined(facts.nFileIndexHigh, facts.nFileIndexLow),
        size: joined(facts.nFileSizeHigh, facts.nFileSizeLow),
        modified: nanos(times.LastWriteTime),
        changed: nanos(times.ChangeTime),
        mode: if times.FileAttributes & FILE_ATTRIBUTE_READONLY == 0 { 0o644 } else { 0o444 },
        owner: 0,
    })
}
