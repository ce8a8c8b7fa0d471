//! What lies in a workspace without being part of it: tools' caches, and a sandbox's placeholders.

use std::fs::DirEntry;

/// Claude Code's sandbox covers each dot-file that it protects, present or not. Inside it that is a
/// device, and outside it an empty, read-only file for as long as the sandboxed command runs.
pub fn is_placeholder(entry: &DirEntry) -> bool {
    let is_protected = entry.file_name().as_encoded_bytes().starts_with(b".")
        || entry.path().parent().is_some_and(|folder| folder.ends_with(".claude"));
    is_protected
        && entry.file_type().is_ok_and(|kind| kind.is_file())
        && entry
            .metadata()
            .is_ok_and(|seen| !seen.is_file() || (seen.len() == 0 && seen.permissions().readonly()))
}

pub const KNOWN_CACHES: [&str; 10] = [
    "__pycache__",
    ".click",
    ".coverage",
    ".eslintcache",
    ".hypothesis",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".vite",
    ".vite-temp",
];

/// Such an entry counts in no runner's own search and no stat digest, and in the tree only if git tracks it.
pub fn is_known_cache(name: &[u8]) -> bool {
    // pytest builds its cache under the second name and then renames it.
    KNOWN_CACHES.iter().any(|known| known.as_bytes() == name) || name.starts_with(b"pytest-cache-files-")
}
