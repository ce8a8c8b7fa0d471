//! Jest's flags, and reading and merging what its default reporters print.

use std::time::Duration;

use crate::{
    command::Flags,
    runners::{
        javascript::split::{Runner, trimmed},
        suite::{
            Merged, Output, Report,
            output::{Counts, Line, append, lines, number},
        },
    },
};

pub const JEST: Runner = Runner {
    flags: Flags {
        is_bundled: false,
        switches: "--ci --verbose --silent --colors --color --no-colors --no-color --passWithNoTests \
            --noStackTrace -e --expand --no-cache --no-coverage --no-watchman --forceExit --clearMocks \
            --resetMocks --restoreMocks --resetModules --errorOnDeprecated --logHeapUsage",
        valued: "-c --config --rootDir --env --testEnvironment -t --testNamePattern --testTimeout \
            --maxConcurrency -w --maxWorkers --workerIdleMemoryLimit",
        lists: "--selectProjects --ignoreProjects --projects --roots --testMatch --testPathPattern \
            --testPathPatterns --testPathIgnorePatterns",
    },
    verbs: (None, &[]),
    selectors: "-t --testNamePattern --testPathPattern --testPathPatterns",
    discovery_args: &[],
    startup_ms: 640,
    reports_on_stderr: true,
    read,
    merge,
};

/// Each row of the summary, with the order of its counts.
const ROWS: [(&str, &[&str]); 3] = [
    ("Test Suites:", &["failed", "skipped", "passed"]),
    ("Tests:", &["failed", "skipped", "todo", "passed"]),
    ("Snapshots:", &["failed", "obsolete", "updated", "written", "passed"]),
];

fn read(group: &Output) -> Option<Report> {
    let [suites, ..] = Printed::of(&group.stderr)?.rows;
    let failed = suites.get("failed") > 0;
    let is_complete = ROWS[0].1.iter().map(|state| suites.get(state)).sum::<u64>() == suites.get("total");
    (group.exit == i32::from(failed) && is_complete).then_some(Report { failed })
}

fn merge(groups: &[&Output], elapsed: Duration) -> Merged {
    let mut all: Vec<_> = groups.iter().filter_map(|group| Printed::of(&group.stderr)).collect();
    // Jest prints files as they end, in no set order. Failures go last, where `tail` finds them.
    all.sort_by_key(|printed| printed.rows[0].get("failed") > 0);
    let mut stderr = Vec::new();
    for body in all.iter().map(|printed| trimmed(&printed.body)) {
        append(&mut stderr, body);
        stderr.extend(body.last().is_some_and(|line| line.text.starts_with(' ')).then_some(b'\n'));
    }
    if !stderr.is_empty() && !stderr.ends_with(b"\n\n") {
        stderr.push(b'\n');
    }
    let snapshots: Vec<_> = all.iter().flat_map(|printed| trimmed(&printed.snapshots)).collect();
    if !snapshots.is_empty() {
        stderr.extend(b"Snapshot Summary\n");
        append(&mut stderr, snapshots);
        stderr.push(b'\n');
    }
    let rows = [0, 1, 2]
        .map(|at| row(&Counts::sum(all.iter().map(|printed| &printed.rows[at]), ROWS[at].1), at == 0));
    for ((title, _), text) in ROWS.iter().zip(&rows) {
        stderr.extend(format!("{title:<13}{text}\n").bytes());
    }
    stderr.extend(format!("{:<13}{:.3} s\n", "Time:", elapsed.as_secs_f64()).bytes());
    // A file that was run by its name says `matching`, which is not true of the suite.
    let closings = all.iter().filter_map(|printed| printed.closing.as_ref());
    append(
        &mut stderr,
        closings.max_by_key(|line| (!line.text.contains("suites matching"), line.text.len())),
    );
    let mut afterwords: Vec<_> = all.iter().map(|printed| &printed.after).collect();
    afterwords.dedup_by(|one, other| one.iter().map(|line| line.raw).eq(other.iter().map(|line| line.raw)));
    append(&mut stderr, afterwords.into_iter().flatten());

    let mut stdouts: Vec<_> = groups.iter().map(|group| group.stdout.as_slice()).collect();
    // `--selectProjects` has each group name the projects first.
    stdouts.dedup_by(|one, other| one == other && one.starts_with(b"Running "));
    let exit = groups.iter().map(|group| group.exit).max().unwrap_or(0);
    Merged {
        output: Output { stdout: stdouts.concat(), stderr, exit },
        summary: format!("Tests: {}", rows[1]),
    }
}

fn row(counts: &Counts, is_of_suites: bool) -> String {
    let states = counts.0.iter().filter(|(state, _)| state != "total");
    let states: String = states.map(|(state, count)| format!("{count} {state}, ")).collect();
    match (counts.get("total"), counts.get("skipped")) {
        (total, skipped @ 1..) if is_of_suites => {
            format!("{states}{} of {total} total", total.saturating_sub(skipped))
        }
        (total, _) => format!("{states}{total} total"),
    }
}

/// A run's stderr.
struct Printed<'a> {
    body: Vec<Line<'a>>,
    /// What follows the heading `Snapshot Summary`.
    snapshots: Vec<Line<'a>>,
    rows: [Counts; 3],
    /// `Ran all test suites.`, which `--silent` leaves out.
    closing: Option<Line<'a>>,
    after: Vec<Line<'a>>,
}

impl<'a> Printed<'a> {
    fn of(stderr: &'a [u8]) -> Option<Self> {
        let mut body = lines(stderr);
        let mut end =
            body.split_off(body.iter().rposition(|line| line.text.starts_with(ROWS[0].0))?).into_iter();
        let [suites, tests, snapshots] = ROWS.map(|(title, _)| counts(end.next()?.text.strip_prefix(title)?));
        end.next().filter(|line| line.text.starts_with("Time:"))?;
        let mut end = end.peekable();
        let mut section = |heading: &str| {
            let start = body.iter().rposition(|line| line.text == heading);
            start.map_or_else(Vec::new, |at| body.drain(at..).skip(1).collect())
        };
        let snapshot_summary = section("Snapshot Summary");
        // A run of many files prints its failures a second time.
        section("Summary of all failing tests");
        Some(Self {
            rows: [suites?, tests?, snapshots?],
            snapshots: snapshot_summary,
            closing: end.next_if(|line| line.text.starts_with("Ran all test suites")),
            after: end.collect(),
            body,
        })
    }
}

/// Reads `1 failed, 1 skipped, 1 of 2 total`.
fn counts(text: &str) -> Option<Counts> {
    let mut counts = Counts::default();
    for part in text.trim().split(", ") {
        let (count, state) = part.rsplit(" of ").next()?.split_once(' ')?;
        counts.add(state, number(count)?);
    }
    Some(counts)
}
