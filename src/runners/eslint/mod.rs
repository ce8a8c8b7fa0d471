//! ESLint.

use crate::{
    command::{Command, INFORMS, INTERACTS, Names, READS_INPUT, WRITES},
    runners::{
        Purpose, javascript,
        profile::{Profile, last_line},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool::check(Names::node("eslint"), eslint);

fn eslint(command: &Command) -> Adapted {
    command.refuse("--fix --suppress-all --suppress-rule --prune-suppressions", WRITES)?;
    command.refuse("--init --inspect-config --mcp", INTERACTS)?;
    command.refuse("--stdin", READS_INPUT)?;
    command.refuse("-v --env-info --print-config", INFORMS)?;
    javascript::refuse_debugger(command)?;
    Ok(Profile {
        summary: |tail| {
            Some(last_line(tail, |line| line.starts_with('✖'))?.trim_start_matches("✖ ").to_owned())
        },
        ..javascript::profile("eslint", Purpose::Analysis)
    })
}
