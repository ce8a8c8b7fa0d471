//! Where an interpreter keeps its packages.

use std::path::{Path, PathBuf};

use crate::runners::folders::home;

/// The `site-packages` folders of the environment that `program` belongs to.
pub fn site_packages(program: &Path) -> Vec<PathBuf> {
    let programs = [Some(program.to_owned()), dunce::canonicalize(program).ok()];
    // On Windows the interpreter lies in the prefix itself, and only its scripts lie below.
    let own =
        programs.iter().flatten().flat_map(|program| program.ancestors().skip(1).take(2)).map(Path::to_owned);
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(std::env::var_os).map(PathBuf::from);
    let mut prefixes: Vec<_> = own.chain(active).chain([home().join(".local")]).collect();
    // A shim of pyenv's can stand for any of its versions.
    let shimmed = program.parent().filter(|folder| folder.ends_with("shims")).and_then(Path::parent);
    prefixes.extend(shimmed.into_iter().flat_map(|root| entries(&root.join("versions"))));
    let libraries = prefixes.iter().flat_map(|prefix| {
        let versioned = ["lib", "local/lib"].into_iter().flat_map(|lib| entries(&prefix.join(lib)));
        let is_python =
            |it: &PathBuf| it.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"py"));
        versioned.filter(is_python).chain([prefix.join("Lib")])
    });
    // Where `pip install --user` puts them on macOS and on Windows.
    let on_macos =
        entries(&home().join("Library/Python")).into_iter().map(|version| version.join("lib/python"));
    let on_windows = std::env::var_os("APPDATA").map(|data| entries(&Path::new(&data).join("Python")));
    libraries
        .chain(on_macos)
        .chain(on_windows.unwrap_or_default())
        .flat_map(|lib| [lib.join("site-packages"), lib.join("dist-packages")])
        .filter(|it| it.is_dir())
        .collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
