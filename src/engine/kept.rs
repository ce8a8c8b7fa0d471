//! Files that a helper makes in one run to save time in the next, such as its own bytecode.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::session::Session;

const CACHE_NAME: &str = "helper-files";
/// Enough for a project that is tested on several interpreters.
const MOST: usize = 4;

/// Between runs they are sealed in the store's cache, since a helper executes them.
pub struct Kept<'a> {
    session: &'a Session<'a>,
    folder: PathBuf,
    lent: Vec<(String, Vec<u8>)>,
}

impl<'a> Kept<'a> {
    /// Puts them into a new folder within `scratch`.
    pub fn lend(session: &'a Session<'a>, scratch: &Path) -> Option<Self> {
        let cache = session.store.cache(session.key.as_ref().ok()?.as_bytes());
        let (folder, lent) =
            (scratch.join("kept"), cache.get::<Vec<(String, Vec<u8>)>>(CACHE_NAME).unwrap_or_default());
        fs::create_dir(&folder).ok()?;
        lent.iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes)).ok()?;
        Some(Self { session, folder, lent })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn take_back(self) {
        let read =
            |entry: fs::DirEntry| Some((entry.file_name().into_string().ok()?, fs::read(entry.path()).ok()?));
        let mut files: Vec<_> =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(read).collect();
        // What is new or has changed comes first.
        files.sort_by_cached_key(|file| self.lent.iter().position(|lent| lent == file));
        files.truncate(MOST);
        if let (Ok(key), false) = (&self.session.key, files == self.lent) {
            self.session.store.cache(key.as_bytes()).put(CACHE_NAME, &files);
        }
    }
}
