//! What `click why`, `click status` and `click audit` print.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde_json::json;

use super::text::{BAD, GOOD, Inert, command_line, count, paint, strings};
use crate::{
    engine::{Audited, Explained, Forecast},
    model::Time,
};

const STALE: Style = AnsiColor::Yellow.on_default();

/// Groups with one cause stand together above it, and those that would run come last.
pub fn write_why(out: &mut impl Write, Explained { check, groups, notes }: &Explained) -> io::Result<()> {
    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by_key(|group| (group.reuse.is_none(), group.cause.to_string()));
    for alike in groups.chunk_by(|a, b| a.cause == b.cause) {
        for Forecast { files, reuse, .. } in alike {
            let subject = Inert(if files.is_empty() { check.to_string() } else { strings(files).join(" ") });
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

pub fn write_status(out: &mut impl Write, Explained { check, groups, .. }: &Explained) -> io::Result<()> {
    let stale: Vec<_> = groups.iter().filter(|group| group.reuse.is_none()).collect();
    let reused = || groups.iter().filter_map(|group| group.reuse);
    let oldest = reused().map(|(_, _, time)| time).min();
    let age = oldest.map(|time| format!("ran {}", time.ago(Time::now()))).unwrap_or_default();
    let (word, detail) = match stale.first() {
        Some(first) if groups.len() > 1 => {
            (paint(STALE, "stale"), format!("{} of {} groups; {}", stale.len(), groups.len(), first.cause))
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

pub fn write_audit(out: &mut impl Write, audited: &[Audited]) -> io::Result<()> {
    let wrong: Vec<_> = audited.iter().filter(|one| !one.agrees()).collect();
    for Audited { files, route, claimed, run } in &wrong {
        let subject = if files.is_empty() { "the command".into() } else { strings(files).join(" ") };
        let (claimed, real) = (claimed.code(), run.exit.map_or(0, |exit| exit.code()));
        let output = run.receipt.map(|id| format!("; see `click show {}`", id.short())).unwrap_or_default();
        let line = format!(
            "{subject} would have been reused with exit {claimed} ({route}), and exited {real}{output}"
        );
        writeln!(out, "click: {}: {}", paint(BAD, "DISAGREES"), Inert(line))?;
    }
    match audited.len() {
        0 => writeln!(out, "click: nothing would be reused, so there is nothing to audit"),
        all => writeln!(
            out,
            "click: audited {}: {} agree, {} disagree",
            count(all, "reusable group"),
            all - wrong.len(),
            wrong.len()
        ),
    }
}
