//! What a call finds at a path.

use std::{borrow::Cow, fs, path::Path};

use bstr::ByteSlice;

use crate::{
    model::{EntryKind, bytes_of, is_absence, spelling::folded},
    workspace::{Stamp, kind_of},
};

/// Windows has no path that is not Unicode, lone surrogates aside.
pub fn as_path(bytes: &[u8]) -> &Path {
    bytes.to_path().unwrap_or(Path::new(""))
}

/// A path as a trace spells it, with `/` between its names: `/a/b`, or on Windows `C:/a/b`.
pub fn key_of(path: &Path) -> Cow<'_, [u8]> {
    if !cfg!(windows) {
        return Cow::Borrowed(bytes_of(path));
    }
    let mut key = bytes_of(dunce::simplified(path)).replace("\\", "/");
    if let [drive, b':', ..] = &mut key[..] {
        drive.make_ascii_uppercase();
    }
    Cow::Owned(key)
}

/// The same for a path as a program has spelt it.
pub fn normal_key(text: &[u8]) -> Cow<'_, [u8]> {
    key_of(as_path(text))
}

/// The last name of a file or folder as the disk has it, if that is another. macOS and Windows also
/// find it in another case or Unicode form, and Windows by a short name such as `RUNNER~1`.
pub fn true_name(key: &[u8]) -> Option<Vec<u8>> {
    let (given, real) = (as_path(key).file_name()?.to_str()?, fs::canonicalize(as_path(key)).ok()?);
    let name = real.file_name()?.to_str()?;
    let is_same = || folded(name) == folded(given) || (cfg!(windows) && given.contains('~'));
    (name != given && is_same()).then(|| name.into())
}

/// Of an absolute key, its drive if it has one, and the rest.
pub fn split_root(key: &[u8]) -> Option<(&[u8], &[u8])> {
    match key {
        [b'/', ..] => Some(key.split_at(0)),
        [_, b':', b'/', ..] if cfg!(windows) => Some(key.split_at(2)),
        _ => None,
    }
}

/// What is at a path, without following a symlink there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    Absent,
    File(Stamp),
    Directory(Stamp),
    Symlink(Vec<u8>),
    Special {
        is_pipe: bool,
    },
    /// A folder above it may not be searched.
    Hidden,
}

impl Found {
    pub fn at(path: &[u8]) -> Self {
        let metadata = match fs::symlink_metadata(as_path(path)) {
            Ok(metadata) => metadata,
            Err(error) if is_absence(&error) => return Self::Absent,
            Err(_) => return Self::Hidden,
        };
        match kind_of(metadata.file_type()) {
            EntryKind::File => Self::File(Stamp::with_change_time(as_path(path), &metadata)),
            EntryKind::Directory => Self::Directory(Stamp::with_change_time(as_path(path), &metadata)),
            EntryKind::Special => Self::Special { is_pipe: is_pipe(&metadata) },
            EntryKind::Symlink => fs::read_link(as_path(path))
                .map_or(Self::Absent, |target| Self::Symlink(target.into_os_string().into_encoded_bytes())),
        }
    }

    /// What a change is about to replace. A probe can tell of a new path only once it is there.
    pub fn renewed(&self, path: &[u8]) -> Self {
        if *self == Self::Absent { Self::Absent } else { Self::at(path) }
    }

    pub fn kind(&self) -> Option<EntryKind> {
        match self {
            Self::Absent | Self::Hidden => None,
            Self::File(_) => Some(EntryKind::File),
            Self::Directory(_) => Some(EntryKind::Directory),
            Self::Symlink(_) => Some(EntryKind::Symlink),
            Self::Special { .. } => Some(EntryKind::Special),
        }
    }
}

#[cfg(unix)]
fn is_pipe(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type())
}

#[cfg(not(unix))]
fn is_pipe(_metadata: &fs::Metadata) -> bool {
    false
}

/// How much of a path's state a call reveals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revealed {
    Nothing,
    Kind,
    /// Its mode and, for simplicity, its content.
    Access,
    /// Its times too.
    Stat,
    /// Its content.
    Read,
}
