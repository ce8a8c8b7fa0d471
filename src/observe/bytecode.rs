//! Python's bytecode cache, which can be stale.
//!
//! Python trusts a `.pyc` whose recorded size and second of modification match the source's, so it
//! misses a same-size edit within one second, and any edit whose time was set back. Change times
//! cannot be set back, and tell which of the two files was written last.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use crate::{
    model::{bytes_of, os_string_of},
    workspace::Stamp,
};

/// The source of `pkg/__pycache__/name.TAG.pyc`.
pub fn source_of(compiled: &Path) -> Option<PathBuf> {
    let name = bytes_of(compiled.file_name()?).strip_suffix(b".pyc")?;
    let cache = compiled.parent().filter(|cache| cache.ends_with("__pycache__"))?;
    // A tag starts with the implementation's name, and pytest's own has dots in it.
    let tag = [".cpython-", ".pypy", ".graalpy"].iter().find_map(|tag| name.rfind(tag))?;
    Some(cache.with_file_name(os_string_of(&[&name[..tag], b".py"].concat())))
}

/// Whether the source may have changed since it was read to make this bytecode.
pub fn may_be_stale(compiled: &Path, source: &Path) -> bool {
    /// A source can be edited between its being read and its bytecode's being written.
    const COMPILE_TIME: i64 = 1_000_000_000;
    let changed = |path, metadata: std::io::Result<fs::Metadata>| {
        Some(Stamp::with_change_time(path, &metadata.ok()?).changed)
    };
    let edited = changed(source, fs::metadata(source)).max(changed(source, fs::symlink_metadata(source)));
    // An installer compiles each file straight after writing it, and nobody edits meanwhile.
    let is_installed = bytes_of(source).contains_str("site-packages");
    let margin = if is_installed { 0 } else { COMPILE_TIME };
    edited
        .zip(changed(compiled, fs::metadata(compiled)))
        .is_some_and(|(edited, written)| written < edited + margin)
}

/// Deletes the bytecode in these cache folders that may be stale. It is for runs with no observer,
/// which otherwise hides such files from Python.
pub fn remove_stale<'a>(folders: impl Iterator<Item = &'a PathBuf>) {
    let caches = folders.filter(|folder| folder.ends_with("__pycache__") && !folder.is_symlink());
    for entry in caches.filter_map(|cache| fs::read_dir(cache).ok()).flatten().flatten() {
        let compiled = entry.path();
        if source_of(&compiled).is_some_and(|source| may_be_stale(&compiled, &source)) {
            let _ = fs::remove_file(compiled);
        }
    }
}
