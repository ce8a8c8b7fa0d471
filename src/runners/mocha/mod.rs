//! Mocha.

use crate::{
    command::{Command, INFORMS, INTERACTS, Names},
    runners::{
        javascript,
        profile::{Profile, joined, last_line},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool { routine: ROUTINE, ..javascript::runner_tool(Names::node("mocha"), mocha) };

const ROUTINE: &[&str] = &[r"✔ .*", r"\d+ passing \(\w+\)"];

fn mocha(command: &Command) -> Adapted {
    command.refuse("-w --watch", INTERACTS)?;
    command.refuse("-V --list-interfaces --list-reporters", INFORMS)?;
    if let Some(verb) = command.args().first().filter(|verb| *verb == "init" || *verb == "inspect") {
        return Err(command.untouched(verb, "runs no tests by itself"));
    }
    javascript::refuse_debugger(command)?;
    Ok(Profile {
        summary: |tail| joined(["passing", "pending", "failing"].map(|word| count_of(tail, word))),
        // Any file may leave something for a later one, so no share of them can run alone.
        has_single_tests: false,
        ..javascript::runner("mocha", command)
    })
}

/// As in `3 passing (12ms)`.
fn count_of(tail: &str, word: &str) -> Option<String> {
    let is_count = |line: &str| {
        let mut words = line.split(' ');
        words.next().is_some_and(|count| count.parse::<u64>().is_ok()) && words.next() == Some(word)
    };
    last_line(tail, is_count)?.split(" (").next().map(str::to_owned)
}
