//! Where tools keep their own state, as globs for the observer's rules.

use std::path::{Path, PathBuf};

use crate::workspace::{find_root, paths};

pub fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}

/// A folder that the user chose, however the observer comes to name it.
pub fn chosen(folder: &Path, cwd: &Path) -> Vec<String> {
    let folder = paths::resolve(&cwd.join(folder));
    let anchors = [(".", find_root(cwd)), ("~", Some(home())), ("$TMPDIR", Some(std::env::temp_dir()))];
    let below = |(name, anchor): (&str, Option<PathBuf>)| {
        let rest = folder.strip_prefix(dunce::canonicalize(anchor?).ok()?).ok()?;
        Some((format!("{name}/"), rest))
    };
    let spellings: Vec<_> =
        anchors.into_iter().filter_map(below).chain([(String::new(), &*folder)]).collect();
    // A cache that is the workspace itself would excuse everything in it.
    if spellings.iter().any(|(_, rest)| rest.as_os_str().is_empty()) {
        return Vec::new();
    }
    spellings.into_iter().map(|(anchor, rest)| anchor + &globset::escape(&rest.to_string_lossy())).collect()
}

/// The folder `$variable/below`, if the variable is set.
pub fn set_by(variable: &str, below: &str) -> Vec<String> {
    let folder = std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    folder.map_or_else(Vec::new, |it| chosen(&it.join(below), &std::env::current_dir().unwrap_or_default()))
}
