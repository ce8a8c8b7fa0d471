//! Paths as they are stored: bytes, relative to a place that can differ between runs.

use std::{
    borrow::Cow,
    ffi::{OsStr, OsString},
    fmt,
    path::{Path, PathBuf},
};

use bstr::{BStr, BString, ByteSlice};

/// Starts the name of each folder that holds Click's own files during a run. With the dot,
/// `rm -r $TMPDIR/*` in a test spares it.
pub const HELPERS_FOLDER: &str = ".click-run-";

/// The place that a stored path starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Anchor {
    Workspace,
    Home,
    Temp,
    Absolute,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StoredPath {
    pub anchor: Anchor,
    /// Separated by `/`; empty for the anchor itself.
    pub path: BString,
}

impl StoredPath {
    pub fn in_workspace(path: impl Into<BString>) -> Self {
        Self { anchor: Anchor::Workspace, path: path.into() }
    }

    /// The rest of `path` if it lies at or below `base`, separated by `/`.
    pub fn below(base: &Path, path: &Path) -> Option<BString> {
        let rest = bytes_of(path.strip_prefix(base).ok()?);
        Some(if cfg!(windows) { rest.replace("\\", "/").into() } else { rest.into() })
    }

    pub fn join(&self, name: &[u8]) -> Self {
        let mut joined = self.clone();
        if !joined.path.is_empty() && !joined.path.ends_with(b"/") {
            joined.path.push(b'/');
        }
        joined.path.extend_from_slice(name);
        joined
    }

    /// Whether it lies among installed packages or in git's own folder, and so is not the project's.
    pub fn is_installed(&self) -> bool {
        self.path
            .split_str("/")
            .any(|name| matches!(name, b".git" | b".venv" | b"node_modules" | b"site-packages"))
    }

    /// The path from the workspace's root, if it lies there.
    pub fn workspace_path(&self) -> Option<&BStr> {
        (self.anchor == Anchor::Workspace).then(|| self.path.as_bstr())
    }
}

impl fmt::Display for StoredPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.anchor, self.path.is_empty()) {
            (Anchor::Workspace, true) => f.write_str("."),
            (Anchor::Workspace | Anchor::Absolute, _) => write!(f, "{}", self.path),
            (Anchor::Home, _) => write!(f, "~/{}", self.path),
            (Anchor::Temp, _) => write!(f, "$TMPDIR/{}", self.path),
        }
    }
}

/// Where the anchors are in this process, with symlinks resolved.
#[derive(Clone, Debug)]
pub struct Places {
    pub workspace: PathBuf,
    pub home: Option<PathBuf>,
    pub temp: PathBuf,
}

impl Places {
    pub fn location(&self, anchor: Anchor) -> Option<&Path> {
        match anchor {
            Anchor::Workspace => Some(&self.workspace),
            Anchor::Home => self.home.as_deref(),
            Anchor::Temp => Some(&self.temp),
            Anchor::Absolute => Some(Path::new("")),
        }
    }

    /// An absolute path, from the nearest anchor above it.
    pub fn store(&self, path: &Path) -> StoredPath {
        self.store_from(&[Anchor::Workspace, Anchor::Home, Anchor::Temp], path)
    }

    /// The workspace's own location.
    pub fn stored_root(&self) -> StoredPath {
        self.store_from(&[Anchor::Home], &self.workspace)
    }

    fn store_from(&self, anchors: &[Anchor], path: &Path) -> StoredPath {
        let below = |&anchor: &Anchor| {
            Some(StoredPath { anchor, path: StoredPath::below(self.location(anchor)?, path)? })
        };
        let nearest = anchors
            .iter()
            .filter_map(below)
            .min_by_key(|found| (found.anchor != Anchor::Workspace, found.path.len()));
        nearest.unwrap_or_else(|| StoredPath { anchor: Anchor::Absolute, path: bytes_of(path).into() })
    }

    /// Where a stored path is now; `None` for one in the home folder when there is no home.
    pub fn locate(&self, stored: &StoredPath) -> Option<PathBuf> {
        let base = self.location(stored.anchor)?;
        Some(if stored.path.is_empty() { base.to_owned() } else { base.join(os_string_of(&stored.path)) })
    }
}

pub fn bytes_of(text: &(impl AsRef<OsStr> + ?Sized)) -> &BStr {
    text.as_ref().as_encoded_bytes().as_bstr()
}

/// Exact on Unix. Elsewhere bytes that are not UTF-8 are replaced.
pub fn os_string_of(bytes: &[u8]) -> OsString {
    match bytes.to_os_str_lossy() {
        Cow::Borrowed(text) => text.to_owned(),
        Cow::Owned(text) => text,
    }
}

/// Whether the error means that nothing is at the path, or could be.
pub fn is_absence(error: &std::io::Error) -> bool {
    use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    matches!(error.kind(), NotFound | NotADirectory | InvalidFilename)
}
