//! Vitest's flags, and reading and merging what its text reporters print.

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

pub const VITEST: Runner = Runner {
    flags: Flags {
        is_bundled: false,
        switches: "--run --no-watch --watch --globals --dom --hideSkippedTests --passWithNoTests \
            --allowOnly --color --no-color --logHeapUsage --disableConsoleIntercept --expandSnapshotDiff \
            --printConsoleTrace --no-coverage --dangerouslyIgnoreUnhandledErrors",
        valued: "-c --config -r --root --dir --project --mode --environment --pool --reporter --exclude \
            -t --testNamePattern --testTimeout --test-timeout --hookTimeout --hook-timeout --retry \
            --maxConcurrency --slowTestThreshold --configLoader",
        // Its value is optional.
        lists: "--silent",
    },
    verbs: (Some("run"), &["related"]),
    selectors: "-t --testNamePattern",
    discovery_args: &["--no-cache"],
    startup_ms: 900,
    reports_on_stderr: false,
    read,
    merge,
};

const STATES: &[&str] = &["failed", "passed", "expected fail", "skipped", "todo"];
const SECTIONS: [&str; 2] = ["Failed Suites", "Failed Tests"];
const RULE: char = '⎯';

fn read(group: &Output) -> Option<Report> {
    let Printed { files, errors, .. } = Printed::of(&group.stdout)?;
    let failed = files.states.get("failed") > 0;
    // `dangerouslyIgnoreUnhandledErrors` lets a run with errors pass.
    let is_explained = if group.exit == 0 { !failed } else { group.exit == 1 && (failed || errors > 0) };
    let is_complete =
        files.total > 0 && files.states.0.iter().map(|(_, count)| count).sum::<u64>() == files.total;
    (is_explained && is_complete).then_some(Report { failed: group.exit != 0 })
}

fn merge(groups: &[&Output], elapsed: Duration) -> Merged {
    let all: Vec<_> = groups.iter().filter_map(|group| Printed::of(&group.stdout)).collect();
    let mut stdout = Vec::new();
    append(&mut stdout, all.iter().take(1).flat_map(|printed| &printed.heading));
    append(&mut stdout, all.iter().flat_map(|printed| trimmed(&printed.body)));
    stdout.push(b'\n');
    // Further rows are hints on speed, which speak of one group's workers.
    let is_row = |line: &&Line| line.text.get(11..13) == Some("  ");
    append(&mut stdout, all.iter().flat_map(|printed| trimmed(&printed.after)).filter(|line| !is_row(line)));

    let tests = Total::sum(all.iter().map(|printed| &printed.tests));
    let mut rows =
        vec![("Test Files", Total::sum(all.iter().map(|printed| &printed.files))), ("Tests", tests.clone())];
    rows.splice(..0, all.iter().flat_map(|printed| &printed.snapshots).map(|row| ("Snapshots", row.clone())));
    let errors: u64 = all.iter().map(|printed| printed.errors).sum();
    rows.extend(
        (errors > 0).then(|| ("Errors", format!("{errors} error{}", if errors == 1 { "" } else { "s" }))),
    );
    rows.extend(
        all.iter().filter_map(|printed| printed.start.clone()).max().map(|start| ("Start at", start)),
    );
    rows.push(match elapsed.as_millis() {
        ms @ ..=1000 => ("Duration", format!("{ms}ms")),
        _ => ("Duration", format!("{:.2}s", elapsed.as_secs_f64())),
    });
    rows.iter().for_each(|(title, text)| stdout.extend(format!("{title:>11}  {text}\n").bytes()));
    stdout.push(b'\n');

    let exit = groups.iter().map(|group| group.exit).max().unwrap_or(0);
    Merged {
        output: Output { stdout, stderr: merge_failures(groups), exit },
        summary: format!("Tests {tests}"),
    }
}

/// The groups' stderr, with one section for each kind of failure, numbered through.
fn merge_failures(groups: &[&Output]) -> Vec<u8> {
    let all: Vec<_> = groups.iter().map(|group| Failures::of(&group.stderr)).collect();
    let mut stderr = Vec::new();
    append(&mut stderr, all.iter().flat_map(|failures| trimmed(&failures.before)));
    let (total, mut number) = (all.iter().map(|failures| failures.numbered).sum::<u64>(), 0);
    for (at, title) in SECTIONS.iter().enumerate() {
        let count: u64 = all.iter().map(|failures| failures.sections[at].0).sum();
        if count > 0 {
            stderr.extend(format!("\n{:⎯^30}\n\n", format!(" {title} {count} ")).bytes());
        }
        for line in all.iter().flat_map(|failures| trimmed(&failures.sections[at].1)) {
            match numbering(line) {
                Some(_) => {
                    number += 1;
                    stderr.extend(format!("{:⎯>29}⎯\n\n", format!("[{number}/{total}]")).bytes());
                }
                None => stderr.extend(line.raw),
            }
        }
    }
    append(&mut stderr, all.iter().flat_map(|failures| &failures.after));
    stderr
}

/// As in `1 failed | 2 passed (3)`.
struct Total {
    states: Counts,
    total: u64,
}

impl Total {
    fn of(text: &str) -> Option<Self> {
        let mut states = Counts::default();
        if text == "no tests" {
            return Some(Self { states, total: 0 });
        }
        let (listed, total) = text.strip_suffix(')')?.rsplit_once('(')?;
        for part in listed.split('|').map(str::trim).filter(|part| !part.is_empty()) {
            let (count, state) = part.split_once(' ')?;
            states.add(state, number(count)?);
        }
        Some(Self { states, total: number(total)? })
    }

    fn sum<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> String {
        let states = Counts::sum(all.clone().map(|one| &one.states), STATES);
        let states: Vec<_> = states.0.iter().map(|(state, count)| format!("{count} {state}")).collect();
        match all.map(|one| one.total).sum::<u64>() {
            0 => "no tests".into(),
            total => format!("{} ({total})", states.join(" | ")),
        }
    }
}

/// A run's stdout.
struct Printed<'a> {
    /// Up to the `RUN` line and the empty one after it.
    heading: Vec<Line<'a>>,
    body: Vec<Line<'a>>,
    /// Counts, and the names of obsolete snapshots on further lines.
    snapshots: Option<String>,
    files: Total,
    tests: Total,
    errors: u64,
    start: Option<String>,
    after: Vec<Line<'a>>,
}

impl<'a> Printed<'a> {
    fn of(stdout: &'a [u8]) -> Option<Self> {
        let value =
            |line: &Line, title: &str| Some(line.text.strip_prefix(&format!("{title:>11}  "))?.to_owned());
        let mut heading = lines(stdout);
        let mut body = heading.split_off(heading.iter().position(|line| line.text.starts_with(" RUN "))? + 1);
        heading.extend(body.drain(..usize::from(body.first()?.text.is_empty())));
        let mut rows = body.split_off(body.iter().rposition(|line| value(line, "Test Files").is_some())?);
        let after = rows.split_off(rows.iter().position(|line| value(line, "Duration").is_some())? + 1);
        let row = |title| rows.iter().find_map(|line| value(line, title));

        let paragraph = body.iter().rposition(|line| line.text.is_empty()).map_or(0, |at| at + 1);
        let snapshots =
            (paragraph..body.len()).find(|at| value(&body[*at], "Snapshots").is_some()).map(|at| {
                let texts: Vec<_> = body.drain(at..).map(|line| line.text).collect();
                texts.join("\n").trim_start().trim_start_matches("Snapshots").trim_start().to_owned()
            });
        Some(Self {
            files: Total::of(&row("Test Files")?)?,
            tests: Total::of(&row("Tests")?)?,
            errors: row("Errors").map_or(Some(0), |errors| number(errors.split(' ').next()?))?,
            start: row("Start at"),
            heading,
            body,
            snapshots,
            after,
        })
    }
}

/// A run's stderr.
#[derive(Default)]
struct Failures<'a> {
    before: Vec<Line<'a>>,
    /// Each section's count and lines.
    sections: [(u64, Vec<Line<'a>>); 2],
    /// What its rules count up to.
    numbered: u64,
    /// Unhandled errors, for one.
    after: Vec<Line<'a>>,
}

impl<'a> Failures<'a> {
    fn of(stderr: &'a [u8]) -> Self {
        let mut rest = lines(stderr);
        let last_rule = rest.iter().rposition(|line| numbering(line).is_some());
        let mut failures = Self {
            numbered: last_rule.and_then(|at| numbering(&rest[at])).unwrap_or(0),
            after: rest.split_off(last_rule.map_or(0, |at| at + 1)),
            ..Self::default()
        };
        for (section, title) in failures.sections.iter_mut().zip(SECTIONS).rev() {
            let count = |line: &Line| {
                number(line.text.strip_prefix(RULE)?.trim_matches([RULE, ' ']).strip_prefix(title)?.trim())
            };
            if let Some((at, count)) =
                rest.iter().enumerate().rev().find_map(|(at, line)| Some((at, count(line)?)))
            {
                *section = (count, rest.drain(at..).skip(1).collect());
            }
        }
        // An empty line follows each rule, and the merged answer writes its own.
        for (_, section) in &mut failures.sections {
            section.dedup_by(|line, previous| line.text.is_empty() && numbering(previous).is_some());
        }
        let is_spaced =
            last_rule.is_some() && failures.after.first().is_some_and(|line| line.text.is_empty());
        failures.after.drain(..usize::from(is_spaced));
        Self { before: rest, ..failures }
    }
}

/// The total in the rule that ends a failure, as in `⎯⎯⎯[1/2]⎯`.
fn numbering(line: &Line) -> Option<u64> {
    let inner = line.text.strip_prefix(RULE)?.trim_matches(RULE).strip_prefix('[')?.strip_suffix(']')?;
    number(inner.split_once('/')?.1)
}
