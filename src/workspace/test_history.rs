//! pytest's memory of what failed last time.
//!
//! It lies in a cache, but `--lf` and `--sw` pick tests by it. So it is an input wherever Click's
//! helper is not there to say whether they are in use.

use std::path::{Path, PathBuf};

use super::{Snapshot, Stamp};
use crate::model::Time;

const FILES: [&str; 2] = ["v/cache/lastfailed", "v/cache/stepwise"];

pub fn is_test_history(path: &[u8]) -> bool {
    FILES.iter().any(|file| path.ends_with(file.as_bytes()))
}

/// The history files, present or not, of the caches in the workspace's ignored folders.
pub fn test_histories(snapshot: &Snapshot) -> Vec<PathBuf> {
    /// As far as `build/cache/pytest/v` lies below `build`.
    const DEPTH: usize = 3;
    let folders = snapshot.ignored().iter().flat_map(|ignored| {
        let walk = walkdir::WalkDir::new(ignored).max_depth(DEPTH).into_iter();
        walk.filter_entry(|entry| entry.file_type().is_dir() && entry.file_name() != "node_modules").flatten()
    });
    let caches = folders
        .filter_map(|folder| Some(folder.path().parent()?.to_owned()).filter(|_| folder.file_name() == "v"));
    caches.flat_map(|cache| FILES.map(|file| cache.join(file))).collect()
}

/// Whether a passing run that started then may have run only what had failed before it. pytest
/// writes `lastfailed` only to change it, and an empty list to `stepwise` when that is not in use.
pub fn may_have_steered(history: &Path, started: Time) -> bool {
    let started = (started.0 as i64).saturating_mul(1_000_000);
    history.metadata().is_ok_and(|metadata| Stamp::of(&metadata).is_racy_at(started))
        && std::fs::read(history).is_ok_and(|text| text != b"[]")
}
