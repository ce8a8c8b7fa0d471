//! Jest.

use crate::{
    command::{Command, INFORMS, INTERACTS, Names, WRITES},
    runners::{
        javascript,
        profile::{Profile, last_line, unseeded},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool { routine: ROUTINE, ..javascript::runner_tool(Names::node("jest"), jest) };

#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    r"PASS +\S+( \([\d.]+ s\))?", r"(Test Suites|Tests|Snapshots|Time): +\d.*", r"Ran all test suites.*",
];

fn jest(command: &Command) -> Adapted {
    command.refuse("--watch --watchAll --watch-all --init", INTERACTS)?;
    command.refuse("-u --updateSnapshot --update-snapshot --clearCache --clear-cache", WRITES)?;
    command.refuse("-v --showConfig --listTests", INFORMS)?;
    javascript::refuse_debugger(command)?;
    let from_cache = command.flag("-f --onlyFailures --only-failures");
    Ok(Profile {
        always_runs: from_cache
            .map(|flag| format!("{flag} picks tests by the last run"))
            .or_else(|| unseeded(command.flag("--randomize"), command.flag("--seed"))),
        summary: |tail| last_line(tail, |line| line.starts_with("Tests:")),
        ..javascript::runner("jest", command)
    })
}
