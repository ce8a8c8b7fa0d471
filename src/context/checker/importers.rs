//! The files that an edit is most likely to break.

use std::{cmp::Reverse, path::Path};

use bstr::{BString, ByteSlice};
use rayon::prelude::*;
use regex::bytes::Regex;

use super::Checker;
use crate::{lang::Graph, workspace::Snapshot};

/// For each edited file.
const MOST: usize = 8;

/// The edited files, and after them some that import each.
pub fn with_edited(root: &Path, snapshot: &Snapshot, edited: &[String]) -> Vec<String> {
    let absent = edited.iter().filter(|file| !root.join(file).exists());
    let absent: Vec<BString> = absent.map(|file| file.as_str().into()).collect();
    let (mut graph, mut files) = (None, edited.to_vec());
    for file in edited {
        let importers = if Checker::Mypy.reads(file) {
            of_module(root, snapshot, file)
        } else {
            let graph = graph.get_or_insert_with(|| Graph::build(root, snapshot, &absent));
            let all = graph.importers(file.as_str().into()).into_iter().map(ToString::to_string);
            all.filter(|path| Checker::TypeScript.reads(path)).collect()
        };
        for importer in importers.into_iter().take(MOST) {
            if !files.contains(&importer) {
                files.push(importer);
            }
        }
    }
    files
}

/// The Python files with an import that spells the module's name, the nearest first.
fn of_module(root: &Path, snapshot: &Snapshot, file: &str) -> Vec<String> {
    let stem = Path::new(file).with_extension("");
    let Some(name) = stem.iter().rfind(|part| *part != "__init__") else { return Vec::new() };
    let name = regex::escape(&name.to_string_lossy());
    let Ok(import) =
        Regex::new(&format!(r"(?m-u)^[ \t]*(?:from|import)\s[^\n(#]*(?:\([^)]*)?(?u:\b{name}\b)"))
    else {
        return Vec::new();
    };
    let imports_it = |path: &String| {
        path != file
            && Checker::Mypy.reads(path)
            && std::fs::read(root.join(path)).is_ok_and(|it| import.is_match(&it))
    };
    let paths = snapshot.files().into_par_iter().filter_map(|(path, _)| Some(path.to_str().ok()?.to_owned()));
    let mut found: Vec<_> = paths.filter(imports_it).collect();
    found.sort_by_key(|path| {
        Reverse(path.split('/').zip(file.split('/')).take_while(|(a, b)| a == b).count())
    });
    found
}
