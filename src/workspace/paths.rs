//! Where a path really leads, whether or not anything is there yet.

use std::path::{Component, Path, PathBuf};

use crate::model::{StoredPath, spelling::windows_file_name};

/// Linux gives up at the same count.
const MAX_LINKS: u32 = 40;

/// An absolute path without `.`, `..` or a symlink. A link to nothing is followed too, since a
/// write would create its target.
pub fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    descend(&mut resolved, path, &mut 0);
    // Where file names ignore case, this also gives the spelling that is on disk.
    let spelt = |above: &Path| {
        let below = resolved.strip_prefix(above).ok()?;
        Some(dunce::canonicalize(above).ok()?.iter().chain(below).collect())
    };
    resolved.ancestors().find_map(spelt).unwrap_or(resolved)
}

/// As [`resolve`], but a symlink at the very end stays, as it does for `rm` and `mv`.
pub fn resolve_parent(path: &Path) -> PathBuf {
    let enters = [&b"/"[..], b"/."].iter().any(|end| path.as_os_str().as_encoded_bytes().ends_with(end));
    let entry = path.parent().zip(path.file_name()).map(|(parent, name)| resolve(parent).join(name));
    entry.filter(|entry| !enters && entry.is_symlink()).unwrap_or_else(|| resolve(path))
}

fn descend(resolved: &mut PathBuf, path: &Path, links: &mut u32) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::Prefix(_) | Component::RootDir => resolved.push(component),
            Component::Normal(name) => {
                let on_windows = name.to_str().filter(|_| cfg!(windows)).map(windows_file_name);
                resolved.push(on_windows.map_or(name, AsRef::as_ref));
                if *links < MAX_LINKS
                    && let Ok(target) = resolved.read_link()
                {
                    *links += 1;
                    resolved.pop();
                    descend(resolved, &target, links);
                }
            }
        }
    }
}

/// The path from the workspace's root, separated by `/`, if it lies there.
pub fn inside(root: &Path, path: &Path) -> Option<String> {
    Some(StoredPath::below(root, path)?.to_string())
}

/// A path as messages and the state name it: from the root where it can be.
pub fn name(root: &Path, path: &Path) -> String {
    inside(root, path).filter(|name| !name.is_empty()).unwrap_or_else(|| path.display().to_string())
}

/// Without `.` and `..`, by its spelling alone.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(tidied.pop()),
            _ => tidied.push(component),
        }
    }
    tidied
}
