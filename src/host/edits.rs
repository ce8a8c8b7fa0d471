//! Recording which agent edited which files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use bstr::{BString, ByteSlice};

use crate::{
    model::{Edit, LogEvent, bytes_of},
    settings::{Home, Mode},
    store::Store,
    workspace::find_root,
};

/// Logs each path in the workspace that holds it.
pub fn record(home: &Home, agent: &str, paths: &[PathBuf]) -> anyhow::Result<()> {
    let mut by_root = BTreeMap::<PathBuf, Vec<BString>>::new();
    for (root, path) in paths.iter().filter_map(|path| locate(path)) {
        let path = bytes_of(&path).replace(std::path::MAIN_SEPARATOR_STR, "/");
        by_root.entry(root).or_default().push(path.into());
    }
    for (root, paths) in by_root {
        if home.mode(&root).is_ok_and(|mode| mode != Mode::Off) {
            let store = Store::open(&root);
            store.ensure()?;
            store.writer()?.append(agent, LogEvent::Edit(Edit { paths }))?;
        }
    }
    Ok(())
}

/// The workspace of a file that may not exist, and the file's path in it.
pub fn locate(path: &Path) -> Option<(PathBuf, PathBuf)> {
    let (existing, real) = path.ancestors().find_map(|it| Some((it, dunce::canonicalize(it).ok()?)))?;
    let root = find_root(&real)?;
    let inside = real.strip_prefix(&root).ok()?.iter().chain(path.strip_prefix(existing).ok()?).collect();
    Some((root, inside))
}
