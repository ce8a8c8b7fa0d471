//! What a call finds at a path.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::FileTypeExt},
    path::Path,
};

use crate::{
    model::{EntryKind, is_absence},
    workspace::{Stamp, kind_of},
};

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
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
            EntryKind::File => Self::File(Stamp::of(&metadata)),
            EntryKind::Directory => Self::Directory(Stamp::of(&metadata)),
            EntryKind::Special => Self::Special { is_pipe: metadata.file_type().is_fifo() },
            EntryKind::Symlink => fs::read_link(as_path(path))
                .map_or(Self::Absent, |target| Self::Symlink(target.into_os_string().into_encoded_bytes())),
        }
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
