//! ESLint.

use crate::{
    command::{Command, INFORMS, INTERACTS, READS_INPUT, WRITES},
    runners::{
        javascript,
        profile::{Profile, last_line},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = javascript::step_tool("eslint", eslint);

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
        ..javascript::step("eslint", command)
    })
}
