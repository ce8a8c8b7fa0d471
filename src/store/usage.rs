//! A running estimate of the store's size, so that a request need not measure it.
//!
//! The length of the file `usage` is the number of blocks in use. Writers append to it, which needs
//! no lock, and the collector sets it to what it measured.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use super::folder;

const FILE: &str = "usage";
/// Sizes are rounded up to this, as most file systems round them.
pub(super) const BLOCK: u64 = 4096;

pub(super) fn on_disk(length: u64) -> u64 {
    length.max(1).next_multiple_of(BLOCK)
}

/// Does nothing until the store has been measured once.
pub(super) fn add(dir: &Path, blocks: u64) {
    if let Ok(mut file) = File::options().append(true).open(dir.join(FILE)) {
        let _ = file.write_all(&vec![0; blocks as usize]);
    }
}

/// `None` if the store was never measured.
pub(super) fn estimate(dir: &Path) -> Option<u64> {
    Some(std::fs::symlink_metadata(dir.join(FILE)).ok()?.len().saturating_mul(BLOCK))
}

pub(super) fn set(dir: &Path, bytes: u64) -> io::Result<()> {
    folder::open_or_create(&dir.join(FILE))?.set_len(bytes / BLOCK)
}
