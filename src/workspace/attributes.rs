//! A file's extended attributes.

use std::path::Path;

use crate::model::Digest;

/// A hash of their names and values.
#[cfg(target_os = "linux")]
pub fn attributes_of(path: &Path) -> Digest {
    use bstr::ByteSlice;
    /// The kernel's limit for a list of names, and for a value.
    const LARGEST: usize = 1 << 16;
    let (mut names, mut value) = (vec![0; LARGEST], vec![0; LARGEST]);
    let length = rustix::fs::llistxattr(path, &mut names).unwrap_or(0);
    let mut names: Vec<_> = names[..length].split_str("\0").filter(|name| !name.is_empty()).collect();
    names.sort_unstable();
    let mut hasher = blake3::Hasher::new();
    for name in names {
        let length = rustix::fs::lgetxattr(path, name, &mut value).unwrap_or(0);
        hasher.update(name).update(&[0]).update(&Digest::of(&value[..length]).0);
    }
    hasher.finalize().into()
}

/// Only Linux has an observer that could have seen them read.
#[cfg(not(target_os = "linux"))]
pub fn attributes_of(_path: &Path) -> Digest {
    Digest::of(b"")
}
