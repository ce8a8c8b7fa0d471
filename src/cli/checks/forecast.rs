//! `click why` and `click status`.

use std::{
    ffi::OsString,
    io::{self, Write},
};

use anstyle::{AnsiColor, Style};
use serde_json::json;

use crate::{
    model::Time,
    verify::{self, Explained, Forecast},
};

/// Say what a command would run and why, without running it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  click why -- pytest -q")]
pub struct Why {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

/// List the recent checks, and whether each result still holds
#[derive(clap::Args)]
pub struct Status {
    /// Print one JSON object a check
    #[arg(long)]
    json: bool,
}

impl Why {
    pub fn execute(self) -> anyhow::Result<()> {
        let (explained, mut out) = (verify::why(&self.command)?, anstream::stdout());
        if self.json {
            return Ok(writeln!(out, "{}", as_json(&explained))?);
        }
        for group in &explained.groups {
            let files: Vec<_> = group.files.iter().map(ToString::to_string).collect();
            let files = if files.is_empty() { explained.check.to_string() } else { files.join(" ") };
            let (verb, style) = if group.reuse.is_some() { ("reuse", GOOD) } else { ("run", STALE) };
            writeln!(out, "{style}{verb:5}{style:#} {}", plain(&files))?;
            writeln!(out, "      {}: {}", plain(&group.cause.to_string()), group.cause.reason.words())?;
            if let Some((id, exit, time)) = group.reuse {
                writeln!(
                    out,
                    "      receipt {}, exit {}, {}",
                    id.short(),
                    exit.code(),
                    time.ago(Time::now())
                )?;
            }
        }
        explained.notes.iter().try_for_each(|note| writeln!(out, "note: {}", plain(note)))?;
        Ok(())
    }
}

impl Status {
    pub fn execute(self) -> anyhow::Result<()> {
        let (checks, mut out) = (verify::status()?, anstream::stdout());
        if checks.is_empty() && !self.json {
            writeln!(out, "No check has run here yet. Start with: click run -- YOUR TEST COMMAND")?;
        }
        for explained in &checks {
            if self.json {
                writeln!(out, "{}", as_json(explained))?;
            } else {
                write_status(&mut out, explained)?;
            }
        }
        Ok(())
    }
}

const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default();
const STALE: Style = AnsiColor::Yellow.on_default();

fn write_status(out: &mut impl Write, Explained { check, groups, .. }: &Explained) -> io::Result<()> {
    let stale: Vec<_> = groups.iter().filter(|group| group.reuse.is_none()).collect();
    let reused = || groups.iter().filter_map(|group| group.reuse);
    let (word, style, detail) = match (stale.first(), reused().map(|(_, _, time)| time).min()) {
        (Some(first), _) if groups.len() > 1 => {
            ("stale", STALE, format!("{} of {} groups; {}", stale.len(), groups.len(), first.cause))
        }
        (Some(first), _) => ("stale", STALE, first.cause.to_string()),
        (None, oldest) => {
            let (word, style) =
                if reused().all(|(_, exit, _)| exit.passed()) { ("holds", GOOD) } else { ("fails", BAD) };
            (word, style, oldest.map(|time| format!("ran {}", time.ago(Time::now()))).unwrap_or_default())
        }
    };
    let folder = if check.folder.is_empty() { String::new() } else { format!(" (in {})", check.folder) };
    writeln!(out, "{style}{word}{style:#}  {}", plain(&format!("{check}{folder}  [{detail}]")))
}

pub(super) fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn as_json(explained: &Explained) -> serde_json::Value {
    let group = |group: &Forecast| {
        json!({
            "files": group.files.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "decision": if group.reuse.is_some() { "reuse" } else { "run" },
            "reason": group.cause.reason.code(),
            "detail": group.cause.detail,
            "receipt": group.reuse.map(|(id, ..)| id.to_string()),
            "exit_code": group.reuse.map(|(_, exit, _)| exit.code()),
        })
    };
    json!({
        "argv": explained.check.words(),
        "folder": explained.check.folder.to_string(),
        "groups": explained.groups.iter().map(group).collect::<Vec<_>>(),
        "notes": explained.notes,
    })
}
