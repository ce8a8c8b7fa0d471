//! Cargo and cargo-nextest.

use super::{Adapted, INTERACTS, WRITES};
use crate::{
    observe::Rules,
    runner::{
        Purpose,
        command::{Command, Stop},
        options::{self, strings},
        profile::{Profile, counted, joined, last_line},
    },
};

/// The variables, with their values, by which snapshot libraries are told to rewrite files.
const SNAPSHOT_UPDATES: [(&str, &str); 4] = [
    ("INSTA_UPDATE", "always 1 force unseen"),
    ("UPDATE_EXPECT", "1 true"),
    ("SNAPSHOTS", "overwrite"),
    ("TRYBUILD", "overwrite"),
];

pub(super) fn rules() -> Rules {
    Rules { builders: strings("cargo rustc clippy-driver"), ..Rules::default() }
}

pub(super) fn cargo(command: &Command) -> Adapted {
    let valued = "--color --config -Z -C --manifest-path -P --profile --config-file";
    let mut verbs =
        options::operands(command.args(), valued).map(|(_, it)| it).filter(|it| !it.starts_with('+'));
    let (verb, purpose) = match (verbs.next().unwrap_or_default(), verbs.next()) {
        ("test" | "t", _) => ("test", Purpose::Test),
        ("nextest", Some("run" | "r")) => ("nextest", Purpose::Test),
        ("check" | "c", _) => ("check", Purpose::Analysis),
        ("build" | "b", _) => ("build", Purpose::Analysis),
        ("clippy", _) => ("clippy", Purpose::Analysis),
        _ => return Err(Stop::Unknown),
    };
    command.refuse("--fix --bless", WRITES)?;
    command.refuse("--debugger --tracer", INTERACTS)?;
    for (name, values) in SNAPSHOT_UPDATES.iter().filter(|_| purpose == Purpose::Test) {
        if command.variable(name).is_some_and(|value| options::listed(values, &value)) {
            return Err(Stop::Untouched(format!("{name} makes the tests rewrite their snapshots")));
        }
    }
    let repeats = options::find(command.args(), "--stress-count --stress-duration -R --rerun --timings");
    Ok(Profile {
        rules: rules(),
        always_runs: repeats.map(|flag| format!("{flag} asks for a new run")),
        summary,
        ..Profile::new(format!("cargo {verb}"), purpose)
    })
}

fn summary(tail: &str) -> Option<String> {
    // The number before `noun`, summed over the lines that start with `start`.
    let total = |start: &str, noun: &str| -> usize {
        let number = |line: &str| line.split_once(noun)?.0.rsplit([' ', '(']).next()?.parse::<usize>().ok();
        tail.lines().filter(|line| line.starts_with(start)).filter_map(number).sum()
    };
    let nextest = last_line(tail, |line| line.starts_with("Summary ["));
    let tests = nextest.and_then(|line| Some(line.split_once("] ")?.1.to_owned())).or_else(|| {
        let count = |outcome: &str| (total("test result: ", &format!(" {outcome};")), outcome.to_owned());
        let counts = ["passed", "failed", "ignored"].map(count).into_iter();
        let shown = counts.filter(|(count, outcome)| *count > 0 || outcome == "passed");
        joined(shown.map(|(count, outcome)| Some(format!("{count} {outcome}"))))
            .filter(|_| tail.contains("test result: "))
    });
    let warnings = total("warning: `", " warning").saturating_sub(total("warning: `", " duplicate"));
    joined([tests, counted(warnings, "warning")])
}
