//! mypy.

use crate::{
    command::{Command, INFORMS, INTERACTS, Names},
    runners::{
        Purpose,
        profile::{Profile, last_line},
        python,
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool {
    routine: &[r"Success: no issues found in \d+ source files?"],
    ..Tool::check(Names::python("mypy"), mypy)
};

fn mypy(command: &Command) -> Adapted {
    command.refuse("--install-types", "installs packages")?;
    command.refuse("--pdb", INTERACTS)?;
    command.refuse("-V", INFORMS)?;
    let mut rules = python::linter_rules();
    // For `python -m mypy`. In a script, another Python could be running tests.
    rules.kind_probes.extend((!command.in_script).then(|| python::looking_for_sources("python*")));
    Ok(Profile {
        rules,
        summary: |tail| last_line(tail, |line| line.starts_with("Success: ") || line.starts_with("Found ")),
        package_folders: python::site_packages,
        ..Profile::new("mypy", Purpose::Analysis)
    })
}
