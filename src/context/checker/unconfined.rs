//! The rule for systems where checkers cannot be confined.
//!
//! There, a config that the agent wrote would be the agent's code running outside its sandbox.

use std::path::Path;

use anyhow::bail;
use bstr::{BStr, BString, ByteSlice};

use crate::{
    lang::{self, Graph},
    model::{StoredPath, os_string_of},
    workspace::{Snapshot, Workspace},
};

pub fn require_committed_configs(
    workspace: &Workspace,
    snapshot: &Snapshot,
    files: &[String],
) -> anyhow::Result<()> {
    let root = workspace.root();
    let mut changed = workspace.uncommitted(snapshot)?;
    // A config that git ignores is in no snapshot, but the checkers still find it.
    let beside = files.iter().flat_map(|file| entries_above(root, file));
    let is_loose =
        |path: &BString| is_config(root, path.as_bstr()) && workspace.committed(&path.to_string()).is_none();
    changed.extend(beside.filter(is_loose));
    let graph = Graph::build(root, snapshot, &[]);
    if let Some(config) = graph.dependents(&changed).find(|path| is_config(root, path)) {
        bail!(
            "{config} or a file that it imports differs from HEAD, and checkers cannot be confined on this system"
        );
    }
    Ok(())
}

/// Of a checker, or of a tool that ESLint's plugins load.
fn is_config(root: &Path, path: &BStr) -> bool {
    let name = path.rsplit_str("/").next().unwrap_or_default();
    if name == b"package.json" {
        let text = std::fs::read(root.join(os_string_of(path))).unwrap_or_default();
        return text.contains_str("\"eslintConfig\"");
    }
    let tools = ["eslint", "tsconfig", "jsconfig", "babel", "prettier"];
    lang::is_configuration(path) && tools.iter().any(|tool| name.contains_str(tool))
}

/// What lies in each folder above a file, as paths from the workspace's root.
fn entries_above(root: &Path, file: &str) -> Vec<BString> {
    let folders = Path::new(file).ancestors().skip(1);
    let entries =
        folders.flat_map(|folder| std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten());
    entries.filter_map(|entry| StoredPath::below(root, &entry.path())).collect()
}
