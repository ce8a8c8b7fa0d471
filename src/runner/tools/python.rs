//! Ruff, mypy, and the programs that start Python's tools.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{Adapted, INFORMS, INTERACTS, READS_INPUT, WRITES, home};
use crate::{
    observe::Rules,
    runner::{
        self, Adapter, Purpose,
        command::{Command, Stop},
        options::{self, strings},
        profile::{Profile, last_line},
    },
};

fn os_args(command: &Command) -> Vec<OsString> {
    command.args().iter().map(OsString::from).collect()
}

pub fn pytest(command: &Command) -> Result<Box<dyn Adapter>, Stop> {
    runner::python::pytest(&os_args(command)).map_err(Stop::Untouched)
}

pub fn unittest(command: &Command) -> Result<Box<dyn Adapter>, Stop> {
    runner::python::unittest(&os_args(command)).map_err(Stop::Untouched)
}

pub(super) fn rules() -> Rules {
    Rules { scratch: strings("./**/.ruff_cache ./**/.mypy_cache"), ..Rules::default() }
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
    Ok(Profile {
        rules: rules(),
        summary: |tail| last_line(tail, |line| line.starts_with("Success: ") || line.starts_with("Found ")),
        package_folders: site_packages,
        ..Profile::new("mypy", Purpose::Analysis)
    })
}

fn site_packages(program: &Path) -> Vec<PathBuf> {
    runner::python::pytest(&[]).map(|pytest| pytest.package_folders(program)).unwrap_or_default()
}

pub fn coverage() -> Profile {
    // `coverage report` reads the data file next, so it must still be this run's.
    let rules = Rules { products: strings("./**/.coverage"), ..Rules::default() };
    Profile { rules, ..Profile::new("coverage", Purpose::Analysis) }
}

pub fn uv() -> Profile {
    Profile::new("uv", Purpose::Analysis)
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
