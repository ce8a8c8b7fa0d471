//! Stat digests: what stands in for an observation of the files that the tree leaves out.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{Snapshot, Stamp, is_known_cache};
use crate::model::{Digest, Places, StoredPath, Time, bytes_of};

/// A hash of the names and stamps of all at or below `path`, apart from known caches. For the
/// workspace's root it covers the ignored files only.
pub fn watched_stats(places: &Places, snapshot: &Snapshot, path: &StoredPath) -> Digest {
    if *path == StoredPath::in_workspace("") {
        return combined(&places.workspace, snapshot.ignored().to_vec());
    }
    let located = places.locate(path).and_then(|path| dunce::canonicalize(path).ok());
    located.map_or(Digest::of(b"absent"), |path| stats(&path))
}

/// A file among those that [`watched_stats`] covers which was written at or after `time`, and is not excused.
pub fn changed_since(
    places: &Places,
    snapshot: &Snapshot,
    path: &StoredPath,
    time: Time,
    is_excused: impl Fn(&Path) -> bool + Sync,
) -> Option<PathBuf> {
    let tops = match *path == StoredPath::in_workspace("") {
        true => snapshot.ignored().to_vec(),
        false => Vec::from_iter(places.locate(path).and_then(|path| dunce::canonicalize(path).ok())),
    };
    let since = (time.0 as i64).saturating_mul(1_000_000);
    let is_new = |entry: &walkdir::DirEntry| {
        fs::symlink_metadata(entry.path())
            .is_ok_and(|found| Stamp::with_change_time(entry.path(), &found).changed >= since)
    };
    tops.par_iter().find_map_first(|top| {
        let walk = walkdir::WalkDir::new(top).follow_root_links(false).into_iter();
        let mut counted = walk.filter_entry(|entry| !is_known_cache(bytes_of(entry.file_name()))).flatten();
        let changed =
            counted.find(|entry| !entry.file_type().is_dir() && is_new(entry) && !is_excused(entry.path()));
        changed.map(walkdir::DirEntry::into_path)
    })
}

fn combined(parent: &Path, mut paths: Vec<PathBuf>) -> Digest {
    paths.retain(|path| !path.file_name().is_some_and(|name| is_known_cache(bytes_of(name))));
    paths.sort();
    let digests: Vec<_> = paths.par_iter().map(|path| stats(path)).collect();
    let mut hasher = blake3::Hasher::new();
    for (path, digest) in paths.iter().zip(digests) {
        hasher.update(bytes_of(path.strip_prefix(parent).unwrap_or(path))).update(&[0]).update(&digest.0);
    }
    hasher.finalize().into()
}

fn stats(path: &Path) -> Digest {
    let of_file = |metadata: fs::Metadata| {
        let Stamp { size, modified, changed, mode, .. } = Stamp::with_change_time(path, &metadata);
        Digest::of([size as i64, modified, changed, mode.into()].map(i64::to_le_bytes).as_flattened())
    };
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => {
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            combined(path, entries.map(|entry| entry.path()).collect())
        }
        // A link to a file counts by that file too. One to a folder is not followed, as it may loop.
        Ok(link) if link.is_symlink() => {
            let target = fs::metadata(path).ok().filter(fs::Metadata::is_file).map(of_file);
            Digest::of(&[of_file(link).0, target.map_or([0; 32], |target| target.0)].concat())
        }
        Ok(metadata) => of_file(metadata),
        Err(_) => Digest::of(b"absent"),
    }
}
