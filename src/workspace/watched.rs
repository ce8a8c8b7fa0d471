//! Stat digests: what stands in for an observation of the files that the tree leaves out.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{Snapshot, Stamp, is_known_cache};
use crate::model::{Digest, Places, StoredPath, bytes_of};

/// A hash of the names and stamps of all at or below `path`, apart from known caches. For the
/// workspace's root it covers the ignored files only.
pub fn watched_stats(places: &Places, snapshot: &Snapshot, path: &StoredPath) -> Digest {
    if *path == StoredPath::in_workspace("") {
        return combined(&places.workspace, snapshot.ignored().to_vec());
    }
    let located = places.locate(path).and_then(|path| dunce::canonicalize(path).ok());
    located.map_or(Digest::of(b"absent"), |path| stats(&path))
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
