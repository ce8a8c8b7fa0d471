//! Splitting Vitest and Jest suites, with the real runners.

mod flags;
mod javascript;

use crate::support::{Answer, Done};

/// These suites are so small that Click would otherwise run them whole.
const ALWAYS_SPLIT: (&str, &str) = (".click/policy.toml", "[[check]]\ncommand = \"*\"\nsplit = true\n");

/// Asserts that the suite was split, and which files ran and which were reused.
#[track_caller]
fn split(answer: Answer, ran: &[&str], reused: &[&str]) -> Answer {
    let files = |decision: &str| {
        let groups = answer.groups().iter().filter(|group| group["decision"] == decision);
        let mut files: Vec<_> = groups
            .flat_map(|group| group["files"].as_array().unwrap())
            .map(|it| it.as_str().unwrap())
            .collect();
        files.sort_unstable();
        files
    };
    assert_eq!(answer.entry["split"], true, "{answer:#?}");
    assert_eq!((&files("ran")[..], &files("reused")[..]), (ran, reused), "{answer:#?}");
    answer
}

#[track_caller]
fn whole(answer: Answer) -> Answer {
    assert_eq!(
        (&answer.entry["split"], &answer.entry["decision"]),
        (&false.into(), &"ran".into()),
        "{answer:#?}"
    );
    answer
}

/// The lines of both streams that start with one of these, without colours and indentation.
fn lines_starting(done: &Done, starts: &[&str]) -> Vec<String> {
    let text = anstream::adapter::strip_str(&format!("{}{}", done.stdout, done.stderr)).to_string();
    let lines = text.lines().map(str::trim);
    lines.filter(|line| starts.iter().any(|start| line.starts_with(start))).map(str::to_owned).collect()
}
