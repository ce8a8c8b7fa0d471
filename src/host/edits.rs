//! Recording which agent edited which files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use bstr::BString;

use crate::{
    model::{Edit, LogEvent, StoredPath},
    settings::{Home, Mode},
    store::Store,
    workspace::{find_root, paths},
};

/// Logs each path in the workspace that holds it.
pub fn record(home: &Home, agent: &str, paths: &[PathBuf]) -> anyhow::Result<()> {
    let mut by_root = BTreeMap::<PathBuf, Vec<BString>>::new();
    for (root, path) in paths.iter().filter_map(|path| locate(path)) {
        by_root.entry(root).or_default().push(path);
    }
    for (root, paths) in by_root {
        if home.mode(&root).is_ok_and(|mode| mode != Mode::Off) {
            Store::open(&root).writer()?.append(agent, LogEvent::Edit(Edit { paths }))?;
        }
    }
    Ok(())
}

/// The workspace of a file that may not exist, and the file's path in it.
pub fn locate(path: &Path) -> Option<(PathBuf, BString)> {
    let real = paths::resolve(path);
    let root = find_root(real.ancestors().find(|above| above.exists())?)?;
    let inside = StoredPath::below(&root, &real)?;
    Some((root, inside))
}
