//! Ruff, mypy, and the programs that start Python's tools.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{
    Adapted, INFORMS, INTERACTS, READS_INPUT, WRITES,
    folders::{self, home},
};
use crate::{
    observe::{Glance, Rules},
    runners::{
        self, Adapter, Purpose,
        command::{Command, Stop},
        options::{self, strings},
        profile::{Profile, last_line},
    },
};

fn os_args(command: &Command) -> Vec<OsString> {
    command.args().iter().map(OsString::from).collect()
}

fn shuns_helper(command: &Command) -> Option<&'static str> {
    // With one of these a `.pth` file starts coverage.py, before the helper can keep out of its sight.
    let early_coverage = ["COVERAGE_PROCESS_START", "COVERAGE_PROCESS_CONFIG", "COV_CORE_SOURCE"];
    if command.variable("PYTHONPATH") != std::env::var("PYTHONPATH").ok() {
        Some("the command sets PYTHONPATH")
    } else {
        early_coverage.iter().find_map(|name| command.variable(name)).map(|_| "coverage would measure it")
    }
}

pub fn pytest(command: &Command) -> Result<Box<dyn Adapter>, Stop> {
    runners::python::pytest(&os_args(command), shuns_helper(command)).map_err(Stop::Untouched)
}

pub fn unittest(command: &Command) -> Result<Box<dyn Adapter>, Stop> {
    runners::python::unittest(&os_args(command), shuns_helper(command)).map_err(Stop::Untouched)
}

pub(super) fn rules() -> Rules {
    Rules {
        scratch: [
            strings("./**/.ruff_cache ./**/.mypy_cache"),
            folders::set_by("RUFF_CACHE_DIR", ""),
            folders::set_by("MYPY_CACHE_DIR", ""),
        ]
        .concat(),
        products: strings(runners::python::COVERAGE_REPORT),
        glances: vec![looking_for_sources("mypy")],
        ..Rules::default()
    }
}

/// mypy asks of every entry in a folder whether it is a folder too.
fn looking_for_sources(program: &str) -> Glance {
    Glance { program: program.into(), names: strings(super::DOCUMENTS), until: Vec::new() }
}

pub(super) fn ruff(command: &Command) -> Adapted {
    let args = command.args();
    let verb = options::operands(args, "--config --color").next().map_or("", |(_, verb)| verb);
    let only_reports = options::find(args, "--check --diff").is_some();
    match verb {
        "check" if only_reports => {}
        "check" => command.refuse("--fix --fix-only --add-noqa --add-ignore", WRITES)?,
        "format" if only_reports => {}
        "format" => return Err(command.untouched("format", WRITES)),
        _ => return Err(Stop::Unknown),
    }
    command.refuse("-w --watch", INTERACTS)?;
    command.refuse("- --stdin-filename", READS_INPUT)?;
    Ok(Profile {
        rules: rules(),
        summary: |tail| {
            let ends = ["All checks passed!", "already formatted", "would be reformatted"];
            last_line(tail, |line| line.starts_with("Found ") || ends.iter().any(|end| line.ends_with(end)))
        },
        ..Profile::new(format!("ruff {verb}"), Purpose::Analysis)
    })
}

pub(super) fn mypy(command: &Command) -> Adapted {
    command.refuse("--install-types", "installs packages")?;
    command.refuse("--pdb", INTERACTS)?;
    command.refuse("-V", INFORMS)?;
    let mut rules = rules();
    // For `python -m mypy`. In a script, another Python could be running tests.
    rules.glances.extend((!command.in_script).then(|| looking_for_sources("python*")));
    Ok(Profile {
        rules,
        summary: |tail| last_line(tail, |line| line.starts_with("Success: ") || line.starts_with("Found ")),
        package_folders: site_packages,
        ..Profile::new("mypy", Purpose::Analysis)
    })
}

/// The `site-packages` folders of the environment that `program` belongs to.
fn site_packages(program: &Path) -> Vec<PathBuf> {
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

/// Stands for the interpreter beside a test runner, for the packages that it loads.
pub fn interpreter() -> Profile {
    Profile { package_folders: site_packages, ..Profile::new("python", Purpose::Analysis) }
}

pub fn coverage() -> Profile {
    Profile::new("coverage", Purpose::Analysis)
}

pub fn uv() -> Profile {
    // It makes the environment and the lock file when they are missing or out of date.
    let scratch = [folders::set_by("UV_CACHE_DIR", ""), folders::set_by("XDG_CACHE_HOME", "uv")].concat();
    let rules = Rules { scratch, builders: strings("uv"), ..Rules::default() };
    Profile { rules, ..Profile::new("uv", Purpose::Analysis) }
}

pub fn environment_manager() -> Profile {
    Profile {
        package_folders: |_| {
            let caches = [
                ".cache/pypoetry",
                "Library/Caches/pypoetry",
                "AppData/Local/pypoetry/Cache",
                ".local/share",
            ];
            caches
                .iter()
                .map(|cache| home().join(cache).join("virtualenvs"))
                .filter(|it| it.is_dir())
                .collect()
        },
        ..Profile::new("environment manager", Purpose::Analysis)
    }
}
