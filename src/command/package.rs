//! Finding the `package.json` files that a command means.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

/// How far below a workspace's root its packages are looked for.
const MAX_PACKAGE_DEPTH: usize = 4;

#[derive(PartialEq, Eq)]
pub enum Packages {
    Nearest,
    /// By name, folder or a filter.
    Named(Vec<String>),
    All,
}

pub struct Package {
    pub folder: PathBuf,
    manifest: Value,
}

impl Package {
    fn read(folder: &Path) -> Option<Self> {
        let file = folder.join("package.json");
        let bytes = file.is_file().then(|| fs::read(file))?.unwrap_or_default();
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        // A broken manifest has no scripts, and the package manager will say what is wrong.
        Some(Self { folder: folder.to_owned(), manifest: serde_json::from_slice(json).unwrap_or_default() })
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    pub fn script_names(&self) -> impl Iterator<Item = &String> {
        self.manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys())
    }

    pub fn has(&self, name: &str) -> bool {
        self.script(name).is_some()
    }

    fn is_workspace_root(&self) -> bool {
        !self.manifest["workspaces"].is_null() || self.folder.join("pnpm-workspace.yaml").exists()
    }
}

/// `folder` and those above it, innermost first.
fn enclosing(folder: &Path) -> Vec<PathBuf> {
    let folder = dunce::canonicalize(folder).unwrap_or_default();
    folder.ancestors().filter(|folder| folder.is_absolute()).map(Path::to_owned).collect()
}

pub fn nearest(folder: &Path) -> Option<Package> {
    enclosing(folder).iter().find_map(|folder| Package::read(folder))
}

pub fn uses_modern_yarn(folder: &Path) -> bool {
    enclosing(folder).iter().any(|folder| folder.join(".yarnrc.yml").exists())
}

fn packages_below(folder: &Path, depth: usize, found: &mut Vec<Package>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let skipped = name == "node_modules" || name.as_encoded_bytes().starts_with(b".");
        if skipped || !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            continue;
        }
        match Package::read(&entry.path()) {
            Some(package) => found.push(package),
            None if depth < MAX_PACKAGE_DEPTH => packages_below(&entry.path(), depth + 1, found),
            None => {}
        }
    }
}

/// The packages that may be meant: all of the workspace's, where a filter is not plain.
pub fn select(folder: &Path, packages: &Packages) -> Vec<Package> {
    if *packages == Packages::Nearest {
        return nearest(folder).into_iter().collect();
    }
    let root = enclosing(folder).iter().filter_map(|it| Package::read(it)).find(Package::is_workspace_root);
    let Some(root) = root.or_else(|| nearest(folder)) else { return Vec::new() };
    let mut members = Vec::new();
    packages_below(&root.folder, 1, &mut members);
    members.sort_by(|a, b| a.folder.cmp(&b.folder));
    if let Packages::Named(names) = packages {
        let is = |package: &Package, name: &String| {
            package.manifest["name"] == **name || package.folder.ends_with(name.trim_start_matches("./"))
        };
        if names.iter().all(|name| members.iter().any(|package| is(package, name))) {
            members.retain(|package| names.iter().any(|name| is(package, name)));
        }
    }
    if members.is_empty() { vec![root] } else { members }
}
