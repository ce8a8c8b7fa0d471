//! What `click why`, `click status` and `click audit` print.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde_json::json;

use super::text::{BAD, GOOD, Inert, command_line, count, paint, strings};
use crate::{
    engine::{Audit, Audited, Claim, Explained, Forecast},
    model::{Detail, Outcome, Time, text::some_of},
};

const STALE: Style = AnsiColor::Yellow.on_default();

const NAMED_FILES: usize = 8;

/// What has one cause stands together above it, and what would run comes last.
pub fn write_why(out: &mut impl Write, Explained { check, groups, notes }: &Explained) -> io::Result<()> {
    let mut groups = by_changed_name(groups);
    groups.sort_by_key(|group| (group.reuse.is_none(), group.cause.to_string()));
    for alike in groups.chunk_by(|a, b| a.cause == b.cause) {
        for group @ Forecast { files, tests, reuse, .. } in alike {
            let subject = Inert(match (tests.len(), files.len()) {
                (0, 0) => check.to_string(),
                (0, _) => strings(files).join(" "),
                (tests, 0) => count(tests, "test"),
                (_, number) if group.counts_files() => {
                    format!("{}: {}", count(number, "file"), some_of(files, NAMED_FILES))
                }
                (tests, _) => format!("{} in {}", count(tests, "test"), some_of(files, NAMED_FILES)),
            });
            match reuse {
                None => writeln!(out, "{:5} {subject}", paint(STALE, "run"))?,
                Some((id, exit, time)) => {
                    let (id, exit, age) = (id.short(), exit.code(), time.ago(Time::now()));
                    writeln!(out, "{} {subject}  [receipt {id}, exit {exit}, {age}]", paint(GOOD, "reuse"))?
                }
            }
        }
        match &alike[0].cause {
            cause if cause.detail.is_empty() => writeln!(out, "      {cause}: {}", cause.reason.words())?,
            cause => writeln!(out, "      {}", Inert(cause))?,
        }
    }
    notes.iter().try_for_each(|note| writeln!(out, "note: {}", Inert(note)))
}

/// Joins the groups that would run for one changed name, since each test may reach it in a way of its own.
fn by_changed_name(groups: &[Forecast]) -> Vec<Forecast> {
    let mut joined: Vec<Forecast> = Vec::new();
    for group in groups {
        let mut cause = group.cause.clone();
        let earlier = match &mut cause.detail {
            Detail::Definition { path, name, through } if group.reuse.is_none() => {
                *through = None;
                joined.iter_mut().find(|it| match &it.cause.detail {
                    Detail::Definition { path: its_path, name: its_name, .. } => {
                        it.reuse.is_none() && its_path == path && its_name == name
                    }
                    _ => false,
                })
            }
            _ => None,
        };
        let Some(earlier) = earlier else {
            joined.push(group.clone());
            continue;
        };
        let more: Vec<_> = group.files.iter().filter(|file| !earlier.files.contains(file)).cloned().collect();
        earlier.files.extend(more);
        earlier.tests.extend_from_slice(&group.tests);
        earlier.cause = cause;
    }
    joined
}

pub fn write_status(out: &mut impl Write, Explained { check, groups, .. }: &Explained) -> io::Result<()> {
    let stale: Vec<_> = groups.iter().filter(|group| group.reuse.is_none()).collect();
    let reused = || groups.iter().filter_map(|group| group.reuse);
    let oldest = reused().map(|(_, _, time)| time).min();
    let age = oldest.map(|time| format!("ran {}", time.ago(Time::now()))).unwrap_or_default();
    let (word, detail) = match stale.first() {
        Some(first) if groups.len() > 1 => {
            let size = |group: &Forecast| group.tests.len().max(group.files.len());
            let all = count(
                groups.iter().map(size).sum::<usize>(),
                if first.counts_files() { "file" } else { "test" },
            );
            (
                paint(STALE, "stale"),
                format!("{} of {all}; {}", stale.iter().copied().map(size).sum::<usize>(), first.cause),
            )
        }
        Some(first) => (paint(STALE, "stale"), first.cause.to_string()),
        None if reused().all(|(_, exit, _)| exit.passed()) => (paint(GOOD, "holds"), age),
        None => (paint(BAD, "fails"), age),
    };
    writeln!(out, "{word}  {}  [{}]", Inert(command_line(check)), Inert(detail))
}

pub fn write_json(out: &mut impl Write, Explained { check, groups, notes }: &Explained) -> io::Result<()> {
    let group = |group: &Forecast| {
        json!({
            "files": strings(&group.files),
            "tests": strings(&group.tests),
            "decision": if group.reuse.is_some() { "reuse" } else { "run" },
            "reason": group.cause.reason.code(),
            "detail": group.cause.detail.to_string(),
            "receipt": group.reuse.map(|(id, ..)| id.to_string()),
            "exit_code": group.reuse.map(|(_, exit, _)| exit.code()),
        })
    };
    let groups: Vec<_> = groups.iter().map(group).collect();
    writeln!(
        out,
        "{}",
        json!({ "argv": check.words(), "folder": check.folder.to_string(), "groups": groups, "notes": notes })
    )
}

pub fn write_audit(out: &mut impl Write, audit: &Audit) -> io::Result<()> {
    let wrong: Vec<_> = audit.commands.iter().filter(|one| !one.agrees()).collect();
    for Audited { files, route, claimed, run } in &wrong {
        let subject = if files.is_empty() { "the command".into() } else { strings(files).join(" ") };
        let (claimed, real) = (claimed.code(), run.exit.map_or(0, |exit| exit.code()));
        let output = run.receipt.map(|id| format!("; see `click show {}`", id.short())).unwrap_or_default();
        let line = format!(
            "{subject} would have been reused with exit {claimed} ({route}), and exited {real}{output}"
        );
        writeln!(out, "click: {}: {}", paint(BAD, "DISAGREES"), Inert(line))?;
    }
    let wrong_tests: Vec<_> = audit.tests.iter().filter(|claim| !claim.agrees()).collect();
    for Claim { id, route, claimed, real } in &wrong_tests {
        let word = |outcome: Option<Outcome>| match outcome {
            Some(Outcome::Passed) => "passed",
            Some(Outcome::Failed) => "failed",
            _ => "skipped",
        };
        let output = audit.receipt.map(|id| format!("; see `click show {}`", id.short())).unwrap_or_default();
        let line = format!(
            "{id} would have been reused as {} ({route}), and {}{output}",
            word(Some(*claimed)),
            word(*real)
        );
        writeln!(out, "click: {}: {}", paint(BAD, "DISAGREES"), Inert(line))?;
    }
    let (all, wrong, noun) = match (audit.tests.len(), audit.commands.len()) {
        (0, 0) => return writeln!(out, "click: nothing would be reused, so there is nothing to audit"),
        (0, results) => (results, wrong.len(), "reusable result"),
        (tests, _) => (tests, wrong_tests.len(), "reusable test"),
    };
    writeln!(out, "click: audited {}: {} agree, {wrong} disagree", count(all, noun), all - wrong)
}
