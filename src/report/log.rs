//! `click log`.

use std::{
    collections::HashSet,
    io::{self, Write},
    path::Path,
};

use anstyle::Style;

use super::{
    Filter, Screen,
    ending::Ending,
    event::Content,
    json,
    text::{self, BAD, FAINT, ID, Inert, RAN, REUSED, STRONG, count, field, paint, some_of},
};
use crate::{
    model::{
        Decision, GroupDecision, GroupEntry, LogEntry, ObjectId, Request, TestCounts, Time, human_duration,
    },
    store::Store,
};

/// The groups of a request that `log` lists one by one. `show` lists them all.
const LISTED_GROUPS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Full,
    Oneline,
    Json,
}

/// Prints the log, newest first. Where it is damaged, what is newer is printed, then a warning.
pub fn print_log(root: &Path, filter: &Filter, layout: Layout, screen: Screen) -> anyhow::Result<()> {
    let store = Store::open(root);
    let screen = if layout == Layout::Json { Screen::VERBATIM } else { screen };
    let damage = screen.print(|out| {
        for (index, read) in filter.entries(&store).enumerate() {
            let (id, entry) = match read {
                Ok(found) => found,
                Err(error) => return Ok(Some(error)),
            };
            match layout {
                Layout::Json => json::write_entry(out, root, &store, id, &entry)?,
                Layout::Oneline => write_oneline(out, &store, id, &entry)?,
                Layout::Full => {
                    if index > 0 {
                        writeln!(out)?;
                    }
                    write_entry(out, &store, id, &entry, LISTED_GROUPS)?;
                }
            }
        }
        Ok(None)
    })?;
    if let Some(error) = damage {
        let _ = writeln!(
            io::stderr(),
            "click: the rest of the log cannot be read: {error}; run `click fsck --repair`"
        );
    }
    Ok(())
}

fn write_oneline(out: &mut dyn Write, store: &Store, id: ObjectId, entry: &LogEntry) -> io::Result<()> {
    write!(out, "{} {:>11}  ", paint(ID, id.short()), paint(FAINT, entry.time.ago(Time::now())))?;
    let request = match Content::of(entry) {
        Content::Request(request) => request,
        Content::Event(event) => {
            let agent = paint(FAINT, &entry.agent);
            return writeln!(out, "{:<14} {}  {agent}", paint(FAINT, event.kind), Inert(event.summary));
        }
    };
    let ending = Ending::of(request, store);
    let why = request.main_group().map(|group| &group.cause);
    writeln!(
        out,
        "{:<7} {} {}  {}",
        paint(decision_style(request), request.decision().code()),
        paint(ending.style(), ending.word()),
        Inert(text::command_line(&request.check)),
        paint(FAINT, why.map(ToString::to_string).unwrap_or_default()),
    )
}

/// An entry in full, with at most `most_groups` of a request's groups listed one by one.
pub(super) fn write_entry(
    out: &mut dyn Write,
    store: &Store,
    id: ObjectId,
    entry: &LogEntry,
    most_groups: usize,
) -> io::Result<()> {
    let content = Content::of(entry);
    let kind = match &content {
        Content::Request(_) => "request",
        Content::Event(event) => event.kind,
    };
    writeln!(out, "{}", paint(ID, format_args!("{kind} {id}")))?;
    field(out, "Agent", Inert(&entry.agent))?;
    field(out, "Date", format_args!("{} ({})", text::date(entry.time), entry.time.ago(Time::now())))?;
    match content {
        Content::Request(request) => write_request(out, request, Ending::of(request, store), most_groups),
        Content::Event(event) => writeln!(out, "\n    {}", Inert(event.summary)),
    }
}

fn write_request(
    out: &mut dyn Write,
    request: &Request,
    ending: Ending,
    most_groups: usize,
) -> io::Result<()> {
    let outcome = paint(ending.style(), ending.words(request.exit));
    let decision = paint(decision_style(request), request.decision().code());
    field(out, "Result", format_args!("{outcome}, {decision}, {}", costs(request)))?;
    if let Some(tests) = tests(request) {
        field(out, "Tests", tests)?;
    }
    writeln!(out, "\n    {}\n", paint(STRONG, text::command_line(&request.check)))?;

    let mut groups: Vec<_> = request.groups.iter().collect();
    groups.sort_by_key(|group| importance(group));
    let (listed, rest) = groups.split_at(most_groups.min(groups.len()));
    for group in listed {
        write_group(out, group, most_groups)?;
    }
    if !rest.is_empty() {
        let by_file = request.tests.is_some();
        let size = |group: &&GroupEntry| if by_file { group.files.len() } else { 1 };
        let tally = text::tally([GroupDecision::Ran, GroupDecision::Reused, GroupDecision::Skipped].map(
            |decision| {
                (rest.iter().filter(|group| group.decision == decision).map(size).sum(), decision.code())
            },
        ));
        let more =
            count(rest.iter().map(size).sum::<usize>(), if by_file { "more file" } else { "more group" });
        writeln!(out, "    {}", paint(FAINT, format_args!("and {more}: {tally}")))?;
    }
    Ok(())
}

/// As in "12 tests in 3 files: 2 ran, 10 reused", where the runner told of its tests.
pub(super) fn tests(request: &Request) -> Option<String> {
    let TestCounts { ran, reused, skipped } = request.tests?;
    let numbers = [(ran as usize, "ran"), (reused as usize, "reused"), (skipped as usize, "skipped")];
    let files: HashSet<_> = request.groups.iter().flat_map(|group| &group.files).collect();
    Some(match numbers.iter().map(|(number, _)| number).sum() {
        0 => "no tests".to_owned(),
        all if files.is_empty() => format!("{}: {}", count(all, "test"), text::tally(numbers)),
        all => format!("{}: {}", text::tests_in_files(all, files.len()), text::tally(numbers)),
    })
}

fn costs(request: &Request) -> String {
    let mut parts = vec![format!("took {}", human_duration(request.duration_ms))];
    if request.saved_ms != 0 {
        let verb = if request.saved_ms > 0 { "saved" } else { "lost" };
        parts.push(format!("{verb} {}", human_duration(request.saved_ms.unsigned_abs())));
    }
    if request.split && request.tests.is_none() && request.groups.len() > 1 {
        parts.push(format!("split into {}", count(request.groups.len(), "group")));
    }
    parts.join(", ")
}

fn write_group(out: &mut dyn Write, group: &GroupEntry, most_files: usize) -> io::Result<()> {
    let style = match group.decision {
        GroupDecision::Ran => RAN,
        GroupDecision::Reused => REUSED,
        GroupDecision::Skipped => FAINT,
    };
    let receipt = group.receipt.map(|id| id.short()).unwrap_or_default();
    write!(out, "    {:<7} {:<10}  ", paint(style, group.decision.code()), paint(ID, receipt))?;
    if group.files.is_empty() {
        write!(out, "{}", Inert(&group.cause))?;
    } else {
        write!(out, "{}  {}", Inert(some_of(&group.files, most_files / 2)), paint(FAINT, &group.cause))?;
        if let Some(exit) = group.exit.filter(|exit| !exit.passed()) {
            write!(out, "  {}", paint(BAD, text::outcome(exit)))?;
        }
    }
    if group.flaky {
        write!(out, "  {}", paint(BAD, "flaky"))?;
    }
    writeln!(out)
}

/// Sorts failures first, then what ran.
pub(super) fn importance(group: &GroupEntry) -> impl Ord + use<> {
    (group.exit.is_none_or(|exit| exit.passed()), !group.flaky, group.decision as u8)
}

fn decision_style(request: &Request) -> Style {
    if request.decision() == Decision::Ran { RAN } else { REUSED }
}
