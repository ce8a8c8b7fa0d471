//! What was at each path before an attempt changed it, so that a discarded attempt leaves no trace.

use std::{collections::BTreeMap, fs, io, io::Write};

use super::found::{Found, as_path};

/// The most content that is kept for one attempt.
const MOST_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub struct Originals {
    /// In order, so that a folder comes before what it holds.
    paths: BTreeMap<Vec<u8>, Original>,
    bytes: u64,
}

struct Original {
    found: Found,
    metadata: Option<fs::Metadata>,
    content: Option<Vec<u8>>,
    /// The command had changed it before the attempt began.
    was_written: bool,
}

impl Originals {
    /// To be called before each change.
    pub fn keep(&mut self, path: &[u8], found: &Found, was_written: bool) {
        if self.paths.contains_key(path) {
            return;
        }
        let found = found.renewed(path);
        let fits = matches!(found, Found::File(stamp) if self.bytes + stamp.size <= MOST_BYTES);
        let content = fits.then(|| fs::read(as_path(path)).ok()).flatten();
        self.bytes += content.as_ref().map_or(0, |content| content.len() as u64);
        let metadata = fs::symlink_metadata(as_path(path)).ok();
        self.paths.insert(path.to_vec(), Original { found, metadata, content, was_written });
    }

    /// Returns whether the trace still tells all that the command goes on to see. `forget_write` gets each
    /// path that only the attempt had changed, and says whether the trace took it for an input.
    pub fn put_back(mut self, mut forget_write: impl FnMut(&[u8]) -> bool) -> bool {
        self.paths.retain(|path, original| !original.is_at(path));
        let mut is_whole = true;
        for (path, original) in self.paths.iter().rev() {
            is_whole &= original.make_room(path).is_ok();
        }
        for (path, original) in self.paths.iter().filter(|(_, original)| original.found != Found::Absent) {
            let was_missing = Found::at(path) == Found::Absent;
            is_whole &= original.restore(path).is_ok();
            if !original.was_written && forget_write(path) {
                // A listing may have been taken without it.
                is_whole &= !was_missing;
            }
        }
        is_whole
    }
}

impl Original {
    fn is_at(&self, path: &[u8]) -> bool {
        match (&self.found, Found::at(path)) {
            (Found::Directory(was), Found::Directory(is)) => was.mode == is.mode,
            (was, is) => *was == is,
        }
    }

    /// A file or a folder stays where it is, since others may have it open or linked.
    fn make_room(&self, path: &[u8]) -> io::Result<()> {
        match (&self.found, Found::at(path)) {
            (_, Found::Absent) | (Found::File(_), Found::File(_)) => Ok(()),
            (Found::Directory(_), Found::Directory(_)) => Ok(()),
            (Found::Hidden | Found::Special { .. }, _) => Err(io::ErrorKind::Unsupported.into()),
            (_, Found::Directory(_)) => fs::remove_dir(as_path(path)),
            _ => fs::remove_file(as_path(path)),
        }
    }

    fn restore(&self, path: &[u8]) -> io::Result<()> {
        let path = as_path(path);
        match (&self.found, &self.metadata, &self.content) {
            (Found::File(_), Some(metadata), Some(content)) => {
                // The attempt may have made it read-only.
                fs::set_permissions(path, metadata.permissions()).ok();
                let mut file = fs::File::create(path)?;
                file.write_all(content)?;
                file.set_permissions(metadata.permissions())?;
                file.set_modified(metadata.modified()?)
            }
            (Found::Directory(_), Some(metadata), _) => {
                fs::create_dir_all(path)?;
                fs::set_permissions(path, metadata.permissions())
            }
            #[cfg(unix)]
            (Found::Symlink(target), ..) => std::os::unix::fs::symlink(as_path(target), path),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}
