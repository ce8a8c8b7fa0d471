//! Version managers, whose shims stand for whichever version a file names.

use std::path::{Path, PathBuf};

use crate::model::Places;

const VERSION_FILES: [&str; 7] = [
    ".tool-versions",
    ".python-version",
    ".node-version",
    ".nvmrc",
    "mise.toml",
    ".mise.toml",
    "rust-toolchain.toml",
];

/// What `program` goes by outside the workspace, if it is a shim.
pub fn version_files(program: &Path, places: &Places) -> Vec<PathBuf> {
    let Some(manager) = program.parent().filter(|folder| folder.ends_with("shims")).and_then(Path::parent)
    else {
        return Vec::new();
    };
    let folders = places.workspace.ancestors().skip(1).chain(places.home.as_deref());
    let named = folders.flat_map(|folder| VERSION_FILES.map(|name| folder.join(name)));
    named
        .chain([manager.join("version")])
        .chain(places.home.iter().map(|home| home.join(".config/mise")))
        .collect()
}
