//! Click's own files during a run: the embedded helpers, and what they write back.
//!
//! They lie outside the workspace, where no linter or test meets them, in a new private folder that
//! is deleted after the run. So nothing that another user or a sandboxed command has left is loaded.

use std::{
    io,
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use tempfile::TempDir;

use crate::{
    model::{HELPERS_FOLDER, Places, bytes_of},
    runners::{Helpers, Orders},
    settings::{Home, write_atomically},
    store::Store,
};

/// The helpers of one job, which stay on disk for as long as this lives.
pub struct Unpacked {
    workspace: PathBuf,
    folder: OnceLock<TempDir>,
    orders: Orders,
}

impl Unpacked {
    pub fn outside(workspace: &Path, orders: Orders) -> Self {
        Self { workspace: workspace.to_owned(), folder: OnceLock::new(), orders }
    }

    /// Whether a helper has been loaded that is to ask about single tests.
    pub fn follows_tests(&self) -> bool {
        self.orders.follows_tests && self.folder.get().is_some()
    }
}

impl Helpers for Unpacked {
    fn unpack(&self, files: &[(&str, &str)]) -> io::Result<PathBuf> {
        let folder = match self.folder.get() {
            Some(folder) => folder,
            None => private_folder(&self.workspace).map(|folder| self.folder.get_or_init(|| folder))?,
        };
        for (name, text) in files.iter().filter(|(name, _)| !folder.path().join(name).exists()) {
            write_atomically(&folder.path().join(name), text)?;
        }
        Ok(folder.path().to_owned())
    }

    fn orders(&self) -> &Orders {
        &self.orders
    }
}

/// A folder that lasts for one request, and that the observer ignores.
pub fn scratch_folder(store: &Store) -> io::Result<TempDir> {
    private_folder(store.dir().parent().unwrap_or(store.dir()))
}

/// Whether a path without symlinks lies in such a folder.
pub fn is_helpers(path: &Path) -> bool {
    path.iter().any(|name| bytes_of(name).starts_with(HELPERS_FOLDER.as_bytes()))
}

/// What the observer's rules call every such folder.
pub fn globs(places: &Places) -> impl Iterator<Item = String> {
    let glob =
        |parent: PathBuf| globset::escape(&places.store(&parent.join(HELPERS_FOLDER)).to_string()) + "*";
    parents(&places.workspace).map(glob)
}

/// Deletes the helpers and the page that version 0.1.0 put into the workspace, where linters find them.
pub fn remove_from_workspace(root: &Path) {
    let store = Store::open(root);
    if !store.dir().is_symlink() {
        let _ = std::fs::remove_dir_all(store.dir().join("helpers"));
        if !store.dir().join("cache").is_symlink() {
            let _ = std::fs::remove_file(store.dir().join("cache/dashboard.html"));
        }
    }
}

/// `/tmp` is first since a check may expect a `TMPDIR` of its own to be empty. Claude Code's sandbox
/// allows only `TMPDIR`. The state folder is for a container whose temp folder is not sticky.
fn parents(workspace: &Path) -> impl Iterator<Item = PathBuf> {
    let shared = cfg!(unix).then(|| PathBuf::from("/tmp"));
    let all = shared.into_iter().chain([std::env::temp_dir(), Home::locate().state_dir().to_owned()]);
    all.filter_map(|parent| dunce::canonicalize(parent).ok())
        .filter(move |parent| !parent.starts_with(workspace) && !lets_others_rename(parent))
}

fn private_folder(workspace: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(HELPERS_FOLDER);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    parents(workspace)
        .inspect(|parent| remove_abandoned(parent))
        .find_map(|parent| builder.tempdir_in(parent).ok())
        .ok_or_else(|| io::Error::other("no folder outside the workspace can be written"))
}

/// A Click that was killed leaves its folders behind.
fn remove_abandoned(parent: &Path) {
    const LONGEST_RUN: Duration = Duration::from_secs(7 * 24 * 60 * 60);
    let entries = std::fs::read_dir(parent).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| bytes_of(&entry.file_name()).starts_with(HELPERS_FOLDER.as_bytes())) {
        let age = entry.metadata().and_then(|found| found.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > LONGEST_RUN) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

/// There another user could put a folder of their own in the place of Click's.
#[cfg(unix)]
fn lets_others_rename(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    const STICKY: u32 = 0o1000;
    folder.metadata().map_or(true, |found| found.mode() & 0o022 != 0 && found.mode() & STICKY == 0)
}

/// Each user has a temp folder of their own.
#[cfg(not(unix))]
fn lets_others_rename(_folder: &Path) -> bool {
    false
}
