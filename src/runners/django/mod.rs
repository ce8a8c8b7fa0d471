//! Django's `test` command.

use crate::{
    command::{Command, INTERACTS, Names, Stop},
    runners::{
        profile::{Profile, unseeded},
        python,
        tool::{Adapted, Tool},
        unittest,
    },
};

pub const TOOL: Tool = Tool::check(
    Names { scripts: "manage.py", python_module: Some("django"), ..Names::program("django-admin") },
    django,
);

fn django(command: &Command) -> Adapted {
    if command.args().first().is_none_or(|verb| verb != "test") {
        return Err(Stop::Unknown);
    }
    tests("django test", command)
}

/// For any script that takes the flags of Django's runner.
pub fn tests(name: &str, command: &Command) -> Adapted {
    command.refuse("--pdb", INTERACTS)?;
    let seed = command.values("--shuffle").find(|seed| seed.parse::<i64>().is_ok());
    Ok(Profile {
        always_runs: unseeded(command.flag("--shuffle"), seed.map(str::to_owned)),
        load_helper: Some(python::into_script),
        summary: unittest::summary,
        ..python::runner(name, command)
    })
}
