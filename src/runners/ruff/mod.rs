//! Ruff.

use crate::{
    command::{Command, Flags, INTERACTS, Names, READS_INPUT, Stop, WRITES},
    runners::{
        Purpose,
        profile::{Profile, last_line},
        python,
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool {
    routine: &["All checks passed!", r"\d+ files? already formatted"],
    ..Tool::check(Names::python("ruff"), ruff)
};

fn ruff(command: &Command) -> Adapted {
    let verb = Flags::words("--config --color").subcommand(command.args());
    let only_reports = command.flag("--check --diff").is_some();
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
        rules: python::linter_rules(),
        summary: |tail| {
            let ends = ["All checks passed!", "already formatted", "would be reformatted"];
            last_line(tail, |line| line.starts_with("Found ") || ends.iter().any(|end| line.ends_with(end)))
        },
        ..Profile::new(format!("ruff {verb}"), Purpose::Analysis)
    })
}
