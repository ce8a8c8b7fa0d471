//! Node.js's own test runner.

use crate::{
    command::{Command, INTERACTS, Names, WRITES},
    runners::{
        javascript,
        profile::{Profile, joined, last_line, unseeded},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool {
    routine: ROUTINE,
    ..javascript::runner_tool(Names { programs: "", ..Names::program("node --test") }, node_test)
};

#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    "(✔|▶) .*", r"ℹ (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) [\d.]+",
];

fn node_test(command: &Command) -> Adapted {
    command.refuse("--watch --watch-path --inspect-wait", INTERACTS)?;
    command.refuse("--test-update-snapshots", WRITES)?;
    javascript::refuse_debugger(command)?;
    let by_last_run =
        command.flag("--test-rerun-failures").map(|flag| format!("{flag} picks tests by the last run"));
    let runner = javascript::runner("node --test", command);
    // The tests would meet the helper's variables, since no process for a file takes them away.
    let shares_process =
        command.values("--test-isolation --experimental-test-isolation").any(|it| it == "none");
    Ok(Profile {
        load_anywhere: runner.load_anywhere.filter(|_| !shares_process),
        always_runs: by_last_run
            .or_else(|| unseeded(command.flag("--test-randomize"), command.flag("--test-random-seed"))),
        summary: |tail| joined(["pass", "fail"].map(|word| count_of(tail, word))),
        // No process sees the whole suite, which sharing it out would take.
        has_single_tests: false,
        ..runner
    })
}

/// The summary's lines start with `ℹ`, or with `#` in TAP.
fn count_of(tail: &str, word: &str) -> Option<String> {
    let line = last_line(tail, |line| line.split(' ').nth(1) == Some(word) && line.starts_with(['ℹ', '#']))?;
    line.rsplit(' ').next().filter(|count| *count != "0").map(|count| format!("{count} {word}ed"))
}
