//! From an import as it is written to the workspace's files that it can mean.
//!
//! oxc_resolver knows Node's rules, `exports` and tsconfig paths. Aliases in a bundler's or a test
//! runner's config are code, so those imports are matched by the ends of their paths instead.

use std::{collections::BTreeSet, path::Path};

use bstr::{BStr, BString, ByteSlice};
use oxc_resolver::{ResolveError, ResolveOptions, TsconfigDiscovery};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::{
    lang::{imports::Import, paths},
    model::{StoredPath, os_string_of},
};

const EXTENSIONS: [&str; 12] =
    [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".json", ".d.ts", ".vue", ".node"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    File(BString),
    /// Every file whose path starts like this.
    Under(BString),
    Unknown,
}

pub struct Resolver<'a> {
    root: &'a Path,
    /// One for each set of `exports` conditions that a tool might use.
    resolvers: Vec<oxc_resolver::Resolver>,
    files: FxHashSet<&'a BStr>,
    absent: &'a [BString],
    /// The files, by the last part of what an import would call them.
    by_name: FxHashMap<&'a [u8], Vec<&'a BStr>>,
    packages: Packages,
}

/// What the workspace's `package.json` files say.
#[derive(Default)]
struct Packages {
    /// Each package's folder, with its final slash, by name.
    folders: FxHashMap<String, BString>,
    dependencies: FxHashSet<String>,
    /// Conditions of the project's own, such as `source`, which usually lead to unbuilt files.
    conditions: BTreeSet<String>,
}

impl<'a> Resolver<'a> {
    pub fn new(root: &'a Path, files: impl Iterator<Item = &'a BStr>, absent: &'a [BString]) -> Self {
        let files: FxHashSet<&BStr> = files.collect();
        let packages = Packages::read(root, &files);
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for file in files.iter().copied().chain(absent.iter().map(|path| path.as_bstr())) {
            by_name.entry(paths::name(paths::module(file))).or_default().push(file);
        }
        let base = oxc_resolver::Resolver::new(options(["node", "import"]));
        let mut resolvers = vec![base.clone_with_options(options(["node", "require"]))];
        resolvers
            .extend(packages.conditions.iter().map(|own| base.clone_with_options(options([own, "import"]))));
        resolvers.insert(0, base);
        Self { root, resolvers, files, absent, by_name, packages }
    }

    pub fn targets(&self, importer: &BStr, import: &Import) -> BTreeSet<Target> {
        // Vite's `?raw` and the like do not change which file is meant.
        let specifier = import.specifier().split('?').next().unwrap_or_default();
        let is_relative =
            specifier.starts_with("./") || specifier.starts_with("../") || matches!(specifier, "." | "..");
        let nearby = is_relative.then(|| paths::join(paths::folder(importer), specifier)).flatten();
        if let Import::Prefix(_) = import {
            return match nearby {
                Some(prefix) => [Target::Under(prefix)].into(),
                None if is_relative || self.is_dependency(specifier) => [].into(),
                None => [Target::Unknown].into(),
            };
        }
        let mut targets = BTreeSet::new();
        let mut is_resolved = false;
        let location = self.root.join(os_string_of(importer));
        for resolver in &self.resolvers[..if is_relative { 1 } else { self.resolvers.len() }] {
            match resolver.resolve_file(&location, specifier) {
                Ok(found) => {
                    is_resolved = true;
                    targets.extend(self.target_at(found.path()));
                }
                Err(ResolveError::Builtin { .. }) => return targets,
                Err(_) => {}
            }
        }
        if let Some(nearby) = nearby {
            // A file that is gone still counts, also where another has taken its place.
            let is_meant =
                |file: &&BStr| paths::module(file) == paths::module(&nearby) || paths::module(file) == nearby;
            let candidates = match is_resolved {
                true => self.absent.iter().map(|path| path.as_bstr()).collect(),
                false => self.named_like(&nearby).collect::<Vec<_>>(),
            };
            targets.extend(candidates.into_iter().filter(is_meant).map(|file| Target::File(file.into())));
        } else if !is_resolved && !is_relative {
            targets.extend(self.guess(specifier));
        }
        targets
    }

    /// `None` for a file of another project.
    fn target_at(&self, found: &Path) -> Option<Target> {
        let path = StoredPath::below(self.root, found)?;
        if self.files.contains(path.as_bstr()) {
            return Some(Target::File(path));
        }
        if path.split_str("/").any(|part| part == b"node_modules") {
            return None;
        }
        // An ignored file is build output, made from anything in its package.
        let around = self.packages.folders.values().filter(|folder| path.starts_with(folder));
        Some(
            around
                .max_by_key(|folder| folder.len())
                .map_or(Target::Unknown, |folder| Target::Under(folder.clone())),
        )
    }

    fn guess(&self, specifier: &str) -> Vec<Target> {
        if let Some(folder) = self.packages.folders.get(package_name(specifier)) {
            return vec![Target::Under(folder.clone())];
        }
        if specifier.contains(':') || self.is_dependency(specifier) {
            return Vec::new();
        }
        // The alias is the first part, as in `@/a/b`, or the first two, as in `@app/lib/a/b`.
        let ends = specifier.match_indices('/').take(2).map(|(at, _)| &specifier[at..]);
        let matching = |end: &str| -> Vec<Target> {
            let end = paths::module(end.as_bytes());
            let fits = |file: &&BStr| [b"/", paths::module(file)].concat().ends_with(end);
            self.named_like(end).filter(fits).map(|file| Target::File(file.into())).collect()
        };
        ends.map(matching).find(|found| !found.is_empty()).unwrap_or_else(|| vec![Target::Unknown])
    }

    fn named_like(&self, path: &[u8]) -> impl Iterator<Item = &'a BStr> {
        self.by_name.get(paths::name(paths::module(path))).cloned().into_iter().flatten()
    }

    fn is_dependency(&self, specifier: &str) -> bool {
        let name = package_name(specifier);
        self.packages.dependencies.contains(name) && !self.packages.folders.contains_key(name)
    }
}

fn options(conditions: [&str; 2]) -> ResolveOptions {
    let strings = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect::<Vec<_>>();
    ResolveOptions {
        tsconfig: Some(TsconfigDiscovery::Auto),
        condition_names: strings(&conditions),
        extensions: strings(&EXTENSIONS),
        extension_alias: vec![
            (".js".into(), strings(&[".js", ".ts", ".tsx", ".jsx", ".d.ts"])),
            (".jsx".into(), strings(&[".jsx", ".tsx"])),
            (".mjs".into(), strings(&[".mjs", ".mts"])),
            (".cjs".into(), strings(&[".cjs", ".cts"])),
        ],
        main_fields: strings(if conditions[1] == "import" { &["module", "main"] } else { &["main"] }),
        builtin_modules: true,
        ..ResolveOptions::default()
    }
}

fn package_name(specifier: &str) -> &str {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    end.map_or(specifier, |(at, _)| &specifier[..at])
}

impl Packages {
    fn read(root: &Path, files: &FxHashSet<&BStr>) -> Self {
        let mut packages = Self::default();
        for file in files.iter().filter(|file| paths::name(file) == b"package.json") {
            let Ok(bytes) = std::fs::read(root.join(os_string_of(file))) else { continue };
            let manifest: Value = serde_json::from_slice(&bytes).unwrap_or_default();
            if let Some(name) = manifest["name"].as_str() {
                packages.folders.insert(name.to_owned(), paths::folder(file).into());
            }
            for list in ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"] {
                packages
                    .dependencies
                    .extend(manifest[list].as_object().into_iter().flat_map(|list| list.keys().cloned()));
            }
            packages.add_conditions(&manifest["exports"]);
            packages.add_conditions(&manifest["imports"]);
        }
        packages
    }

    fn add_conditions(&mut self, map: &Value) {
        for (key, inner) in map.as_object().into_iter().flatten() {
            if !key.starts_with(['.', '#'])
                && !matches!(&**key, "import" | "require" | "node" | "default" | "types")
            {
                self.conditions.insert(key.clone());
            }
            self.add_conditions(inner);
        }
    }
}
